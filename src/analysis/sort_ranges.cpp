#include "analysis/sort_ranges.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"
#include "format/filter/predicate.h"
#include "format/metrics_modes.h"
#include "format/values/transform_sources.h"

namespace icekeel::analysis {
namespace {

/// A place in the order: the leaf, the values of the first sort fields, and then whether the place is after
/// all the rows that start so, or before them.
using SortPlace = std::vector<Value>;

bool comes_before(const SortPlace& a, const SortPlace& b) {
  for (std::size_t i = 0;; ++i) {
    const bool ends_a = i + 1 == a.size();
    const bool ends_b = i + 1 == b.size();
    if (ends_a && ends_b) return !std::get<bool>(a[i]) && std::get<bool>(b[i]);
    if (ends_a || ends_b) return ends_a ? !std::get<bool>(a[i]) : std::get<bool>(b[i]);
    if (const auto order = compare(a[i], b[i]); std::is_neq(order)) return std::is_lt(order);
  }
}

bool has_ordered_bounds(const SortField& field, const Schema& schema) {
  const auto column = find_column(schema, field.source_ids.at(0));
  return column && column->field->type.kind != TypeKind::uuid &&
         field.transform.kind != TransformKind::bucket && field.transform.kind < TransformKind::always_null &&
         can_transform(field.transform, column->field->type);
}

}  // namespace

bool has_only_nulls_and_nans(const ContentFile& file, int field_id) {
  const auto count = [&](const std::optional<ByColumn<std::int64_t>>& counts) {
    const std::int64_t* found = find_statistic(counts, field_id);
    return found != nullptr ? std::clamp<std::int64_t>(*found, 0, limits::magnitude) : 0;
  };
  const std::int64_t values = count(file.details.value_counts);
  return values > 0 && count(file.details.null_value_counts) + count(file.details.nan_value_counts) >= values;
}

SortRangeReader::SortRangeReader(const TableAnalysis& analysis) {
  const TableMetadata& metadata = analysis.metadata();
  const SortOrder* own = metadata.find_sort_order(metadata.default_sort_order_id);
  std::vector<int> columns;
  if (analysis.layout && !analysis.layout->sort_columns.empty()) {
    cuts_ = analysis.layout->cuts;
    fields_ = analysis.layout->order().fields;
    columns = analysis.layout->columns();
  } else if (own != nullptr && !own->fields.empty() &&
             has_ordered_bounds(own->fields.front(), metadata.current_schema())) {
    fields_ = {own->fields.front()};
    columns = {fields_.front().source_ids.at(0)};
  }
  if (columns.empty()) return;
  const MetricsModes modes = metrics_modes(metadata);
  for (const int id : columns)
    formats_[id] = {find_column(metadata.current_schema(), id)->field->type, modes.of(id).bound_length};
}

std::optional<std::pair<Value, Value>> SortRangeReader::bounds_of(const ContentFile& file,
                                                                  int field_id) const {
  const BoundsFormat& format = formats_.at(field_id);
  const auto bound = [&](const std::optional<ByColumn<std::string>>& bounds) {
    const std::string* found = find_statistic(bounds, field_id);
    return found != nullptr ? decode_value(format.type, *found) : std::nullopt;
  };
  const auto low = bound(file.details.lower_bounds);
  auto high = bound(file.details.upper_bounds);
  if (!low && has_only_nulls_and_nans(file, field_id)) return std::pair<Value, Value>();
  if (!low || is_nan(*low) || (high && is_nan(*high))) return std::nullopt;
  // A string that cannot be rounded up has no upper bound.
  if (!high)
    return format.type.kind == TypeKind::string ? std::optional(std::pair(*low, *low)) : std::nullopt;
  // An upper bound may have been truncated and rounded up, which must not make sorted files seem to overlap.
  if (auto* text = std::get_if<std::string>(&*high); text != nullptr && format.length) {
    text->resize(first_code_points(*text, *format.length - 1).size());
    if (std::is_lt(compare(*high, *low))) high = low;
  }
  return std::pair(*low, *high);
}

SortRange SortRangeReader::read(const ContentFile& file) const {
  std::map<int, std::optional<std::pair<Value, Value>>> bounds;
  for (const int id : std::views::keys(formats_)) bounds[id] = bounds_of(file, id);
  // Every row lies between the leaves of the two corners of the file's box.
  const auto leaf_of_corner = [&](bool is_upper) {
    return static_cast<std::uint16_t>(table::find_leaf(cuts_, [&](std::size_t cut) {
      const auto& known = bounds.at(cuts_[cut].field_id);
      return known ? std::is_lt(sql_order(is_upper ? known->second : known->first, cuts_[cut].value))
                   : !is_upper;
    }));
  };
  SortRange range{.first_leaf = leaf_of_corner(false), .last_leaf = leaf_of_corner(true)};
  range.last_leaf = std::max(range.first_leaf, range.last_leaf);
  const auto& first = bounds.at(fields_.front().source_ids.at(0));
  if (cuts_.empty() && (!first || is_null(first->first))) return range;

  append_to_key(range.lower, std::int64_t{range.first_leaf});
  append_to_key(range.upper, std::int64_t{range.last_leaf});
  const bool spans_leaves = range.first_leaf < range.last_leaf;
  // Files that share only a boundary value do not overlap, so a range leaves out its two end values.
  bool spans_values = false;
  for (const SortField& field : fields_) {
    const int id = field.source_ids.at(0);
    const auto& known = bounds.at(id);
    if (spans_leaves || spans_values || !known || is_null(known->first)) break;
    const Value low = apply_transform(field.transform, formats_.at(id).type, known->first);
    const Value high = apply_transform(field.transform, formats_.at(id).type, known->second);
    append_to_key(range.lower, low);
    append_to_key(range.upper, high);
    spans_values = std::is_neq(compare(low, high));
  }
  append_to_key(range.lower, spans_values);
  append_to_key(range.upper, spans_leaves);
  return range;
}

void SortRanges::set(std::size_t file, const SortRange& range) {
  places_[file] = {bytes_.size(), static_cast<std::uint32_t>(range.lower.size()),
                   static_cast<std::uint32_t>(range.upper.size())};
  bytes_.append(range.lower).append(range.upper);
  extents_[file] = {.first_leaf = range.first_leaf, .last_leaf = range.last_leaf};
}

void SortRanges::rank_ends(std::span<const std::uint32_t> files) {
  using End = std::pair<SortPlace, std::uint32_t*>;
  std::vector<End> ends;
  for (const std::uint32_t file : files) {
    const auto [start, lower_bytes, upper_bytes] = places_[file];
    if (lower_bytes == 0) continue;
    const std::string_view packed = std::string_view(bytes_).substr(start);
    ends.emplace_back(decode_key(packed.substr(0, lower_bytes)), &extents_[file].start);
    ends.emplace_back(decode_key(packed.substr(lower_bytes, upper_bytes)), &extents_[file].end);
  }
  std::ranges::sort(ends, comes_before, &End::first);
  for (std::uint32_t i = 0, rank = 0; i < ends.size(); ++i) {
    if (i == 0 || comes_before(ends[i - 1].first, ends[i].first)) ++rank;
    *ends[i].second = rank;
  }
  for (const std::uint32_t file : files)
    extents_[file].end = std::max(extents_[file].start, extents_[file].end);
}

void SortRanges::rank(TableAnalysis& analysis) && {
  const std::vector<DataFileStats>& files = analysis.stats.data_files;
  const auto partition_of = [&](std::uint32_t file) { return files[file].partition; };
  std::vector<std::uint32_t> order(files.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, partition_of);
  analysis.overlapping.resize(files.size());
  analysis.sort_ranks.resize(files.size());
  std::uint32_t rank = 0;
  const auto are_together = [&](std::uint32_t a, std::uint32_t b) {
    return partition_of(a) == partition_of(b);
  };
  for (const auto partition : std::views::chunk_by(order, are_together)) {
    rank_ends(partition);
    std::vector<std::uint32_t> sorted(std::from_range, partition);
    std::ranges::stable_sort(
        sorted, {}, [&](std::uint32_t file) { return std::pair(extents_[file].start, extents_[file].end); });
    for (std::uint32_t furthest = sorted.front(); const std::uint32_t file : sorted) {
      analysis.sort_ranks[file] = rank++;
      if (file != furthest && extents_[file].start < extents_[furthest].end) {
        analysis.overlapping[file] = true;
        analysis.overlapping[furthest] = true;
      }
      if (extents_[file].end > extents_[furthest].end) furthest = file;
    }
  }
  analysis.extents = std::move(extents_);
}

}  // namespace icekeel::analysis
