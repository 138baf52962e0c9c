#include "format/filter/pruning.h"

#include <algorithm>
#include <limits>
#include <span>

#include "format/unknown_partition.h"

namespace icekeel::inline format {
namespace {

using TestEvaluator = std::function<bool(const Predicate&)>;

bool judge(const Predicate& predicate, bool if_opaque, const TestEvaluator& judge_test) {
  const auto judge_term = [&](const Predicate& term) { return judge(term, if_opaque, judge_test); };
  switch (predicate.test) {
    case Test::always: return true;
    case Test::never: return false;
    case Test::all_of: return std::ranges::all_of(predicate.terms, judge_term);
    case Test::any_of: return std::ranges::any_of(predicate.terms, judge_term);
    case Test::opaque: return if_opaque;
    default: return judge_test(predicate);
  }
}

/// Old writers put NaN in bounds, and Java orders UUIDs as signed numbers while other implementations do not.
bool has_sound_bounds(const ValueRange& range, const Type& type) {
  if (range.lower.transform(is_nan) == true || range.upper.transform(is_nan) == true) return false;
  if (type.kind == TypeKind::uuid) return range.lower == range.upper;
  return !range.lower || !range.upper || std::is_lteq(sql_order(*range.lower, *range.upper));
}

bool prefix_might_match(const Predicate& test, const ValueRange& range) {
  const auto& prefix = std::get<std::string>(test.values.front());
  const auto order = [&](const Value& bound) {
    return std::get<std::string>(bound).compare(0, prefix.size(), prefix);
  };
  if (test.test == Test::not_starts_with)
    return !range.lower || !range.upper || order(*range.lower) != 0 || order(*range.upper) != 0;
  return (!range.lower || order(*range.lower) <= 0) && (!range.upper || order(*range.upper) >= 0);
}

bool values_might_match(const Predicate& test, const ValueRange& range) {
  const auto is_before = [](const Value& a, const Value& b) { return std::is_lt(sql_order(a, b)); };
  switch (test.test) {
    case Test::less:
    case Test::less_equal: return !range.lower || passes(test, *range.lower);
    case Test::greater:
    case Test::greater_equal: return !range.upper || passes(test, *range.upper);
    case Test::in: {
      const auto first =
          range.lower ? std::ranges::lower_bound(test.values, *range.lower, is_before) : test.values.begin();
      return first != test.values.end() && !(range.upper && is_before(*range.upper, *first));
    }
    case Test::not_in: return !range.lower || range.lower != range.upper || passes(test, *range.lower);
    case Test::starts_with:
    case Test::not_starts_with: return prefix_might_match(test, range);
    default: return test.test == Test::not_null;
  }
}

bool test_might_match(const Predicate& test, const ValueRange& range) {
  if (test.test == Test::is_null) return range.may_have_null;
  const bool is_real = test.type.kind == TypeKind::float32 || test.type.kind == TypeKind::float64;
  if (is_real && range.may_have_nan && passes(test, std::numeric_limits<double>::quiet_NaN())) return true;
  return range.may_have_values && (!has_sound_bounds(range, test.type) || values_might_match(test, range));
}

/// `value` moved by one, where its type has a next value.
Value adjacent_value(const Value& value, int step) {
  if (const auto* unscaled = std::get_if<Int128>(&value)) return *unscaled + step;
  const auto* integer = std::get_if<std::int64_t>(&value);
  std::int64_t moved = 0;
  return integer != nullptr && !__builtin_add_overflow(*integer, step, &moved) ? moved : value;
}

/// Truncating the most negative integers wraps around, so their partition is out of order.
std::vector<Value> wrapped_partitions(const Transform& transform, const Type& source) {
  if (transform.kind != TransformKind::truncate || source.kind > TypeKind::int64) return {};
  std::vector<Value> values = {
      apply_transform(transform, {.kind = TypeKind::int32}, std::int64_t{std::numeric_limits<int>::min()}),
      apply_transform(transform, {.kind = TypeKind::int64}, std::numeric_limits<std::int64_t>::min())};
  std::erase_if(values, [](const Value& value) { return std::get<std::int64_t>(value) < 0; });
  return values;
}

/// A condition on a partition field that holds wherever `test` holds on its source column.
Predicate project(const Predicate& test, const PartitionField& field) {
  const Transform& transform = field.transform;
  if (transform.kind == TransformKind::identity) return test;
  if (transform.kind >= TransformKind::always_null) return {};
  const auto on_field = [&](Test kind, std::vector<Value> values = {}) {
    return column_test(kind, field.id, field.type, std::move(values));
  };
  const auto apply = [&](const Value& value) { return apply_transform(transform, test.type, value); };
  // Iceberg Java 0.10 and earlier put some times before 1970 in a partition one period too late.
  const auto latest = [&](const Value& value) {
    return transform.is_temporal() && std::get<std::int64_t>(value) < 0 ? adjacent_value(value, 1) : value;
  };
  if (test.test == Test::is_null) return on_field(Test::is_null);
  if (test.test == Test::in) {
    std::vector<Value> values;
    for (const Value& value : test.values) values.insert(values.end(), {apply(value), latest(apply(value))});
    return on_field(Test::in, std::move(values));
  }
  if (transform.kind == TransformKind::bucket || test.test == Test::not_null || test.test == Test::not_in)
    return on_field(Test::not_null);

  const int step = test.test == Test::less ? -1 : test.test == Test::greater ? 1 : 0;
  const Value source = adjacent_value(test.values.front(), step);
  const Value edge = apply(source);
  if (test.test == Test::starts_with) return on_field(Test::starts_with, {edge});
  if (test.test == Test::not_starts_with)
    return edge == source ? on_field(Test::not_starts_with, {edge}) : on_field(Test::not_null);
  const std::vector<Value> wrapped = wrapped_partitions(transform, test.type);
  if (std::ranges::contains(wrapped, edge)) return on_field(Test::not_null);
  if (test.test == Test::greater || test.test == Test::greater_equal)
    return on_field(Test::greater_equal, {edge});
  return any_of({on_field(Test::less_equal, {latest(edge)}), on_field(Test::in, wrapped)});
}

/// `ranges` has an element for each field of `spec`.
bool test_might_match(const Predicate& test, const PartitionSpec& spec, std::span<const ValueRange> ranges) {
  for (std::size_t i = 0; i < spec.fields.size(); ++i) {
    if (spec.fields[i].source_ids.front() != test.field_id) continue;
    if (!might_match(project(test, spec.fields[i]), [&](const Predicate&) { return ranges[i]; }))
      return false;
  }
  return true;
}

std::vector<ValueRange> ranges_of(std::string_view partition) {
  std::vector<ValueRange> ranges;
  for (const Value& value : decode_key(partition)) {
    const bool is_plain = !is_null(value) && !is_nan(value);
    const auto bound = is_plain ? std::optional(value) : std::nullopt;
    ranges.push_back({is_null(value), is_nan(value), is_plain, bound, bound});
  }
  if (!has_unknown_value(partition)) return ranges;
  const std::vector<bool> unknown = unknown_values(partition);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (unknown[i]) ranges[i] = {};
  }
  return ranges;
}

}  // namespace

ValueRange range_in_file(const ContentFile& file, int field_id, const Type& type) {
  // Writers record metrics for the parts of such a type, not for the whole.
  if (type.kind >= TypeKind::variant) return {};
  const FileDetails& details = file.details;
  const auto count = [&](const std::optional<ByColumn<std::int64_t>>& counts) {
    const std::int64_t* found = find_statistic(counts, field_id);
    return found != nullptr && *found >= 0 ? std::optional(*found) : std::nullopt;
  };
  const auto bound = [&](const std::optional<ByColumn<std::string>>& bounds) {
    const std::string* found = find_statistic(bounds, field_id);
    return found != nullptr ? decode_value(type, *found) : std::nullopt;
  };
  const auto nulls = count(details.null_value_counts);
  // Some writers leave the rows under a null struct out of both counts.
  const bool counts_every_row = count(details.value_counts) == file.record_count;
  const bool is_all_null = counts_every_row && nulls == file.record_count && nulls > 0;
  return {.may_have_null = nulls != 0 || !counts_every_row,
          .may_have_nan = count(details.nan_value_counts) != 0 && !is_all_null,
          .may_have_values = !is_all_null,
          .lower = bound(details.lower_bounds),
          .upper = bound(details.upper_bounds)};
}

bool might_match(const Predicate& predicate, const std::function<ValueRange(const Predicate&)>& range_of) {
  return judge(predicate, true,
               [&](const Predicate& test) { return test_might_match(test, range_of(test)); });
}

bool might_match(const Predicate& predicate, const PartitionSpec& spec, const ManifestFile& manifest) {
  std::vector<ValueRange> ranges(spec.fields.size());
  for (std::size_t i = 0; i < ranges.size() && manifest.partitions.size() == ranges.size(); ++i) {
    const FieldSummary& summary = manifest.partitions[i];
    const auto decode = [&](const std::string& bytes) { return decode_value(spec.fields[i].type, bytes); };
    ranges[i] = {.may_have_null = summary.contains_null,
                 .may_have_nan = summary.contains_nan != false,
                 .lower = summary.lower_bound.and_then(decode),
                 .upper = summary.upper_bound.and_then(decode)};
  }
  return judge(predicate, true, [&](const Predicate& test) { return test_might_match(test, spec, ranges); });
}

bool might_match(const Predicate& predicate, const PartitionSpec& spec, std::string_view partition) {
  if (predicate.test == Test::always) return true;
  const std::vector<ValueRange> ranges = ranges_of(partition);
  return judge(predicate, true, [&](const Predicate& test) { return test_might_match(test, spec, ranges); });
}

bool might_match(const Predicate& predicate, const ContentFile& file) {
  return might_match(predicate,
                     [&](const Predicate& test) { return range_in_file(file, test.field_id, test.type); });
}

bool must_match(const Predicate& predicate, const PartitionSpec& spec, std::string_view partition) {
  if (predicate.test == Test::always) return true;
  const std::vector<ValueRange> ranges = ranges_of(partition);
  return judge(predicate, false, [&](const Predicate& test) {
    Predicate other = test;
    other.test = opposite(test.test);
    if (test_might_match(other, spec, ranges)) return false;
    other.test = Test::is_null;
    return test.test == Test::is_null || !test_might_match(other, spec, ranges);
  });
}

}  // namespace icekeel::inline format
