#include "plan/sql/partition_filter.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "plan/planners/landing.h"

namespace icekeel::plan {
namespace {

/// Athena writes to at most this many partitions in one statement, and Spark's planner is slow on long
/// disjunctions.
constexpr std::size_t partitions_per_statement = 100;

/// The condition that one partition value implies for its rows.
struct Term {
  std::string text;
  /// Set if `text` is `left = right`, so that many such can become one IN.
  std::string left;
  std::string right;
  std::string column;

  auto operator<=>(const Term&) const = default;
};

class TermWriter {
 public:
  TermWriter(Dialect dialect, const std::optional<std::string>& catalog, const PartitionField& field)
      : dialect_(dialect),
        catalog_(catalog),
        field_(field),
        column_(sql_column(dialect, field.source_path)) {}

  std::optional<Term> write(const Value& value) const {
    const TransformKind kind = field_.transform.kind;
    if (field_.source_dropped || kind == TransformKind::unknown) return std::nullopt;
    // Trino cannot push a condition on a UUID down to the table, and then rejects the statement.
    if (dialect_ != Dialect::spark && field_.source_type.kind == TypeKind::uuid) return std::nullopt;
    if (is_null(value)) return Term{column_ + " IS NULL"};
    if (kind == TransformKind::identity) return equals(column_, field_.type, value);
    if (field_.transform.is_temporal()) return period(std::get<std::int64_t>(value));
    if (kind == TransformKind::truncate && std::holds_alternative<std::int64_t>(value)) {
      const std::int64_t low = std::get<std::int64_t>(value);
      const std::int64_t most = field_.type.kind == TypeKind::int32
                                    ? std::numeric_limits<std::int32_t>::max()
                                    : std::numeric_limits<std::int64_t>::max();
      if (low > most - field_.transform.parameter) return Term{fmt::format("{} >= {}", column_, low)};
      return range(low, low + field_.transform.parameter);
    }
    if (dialect_ != Dialect::spark || field_.source_type.kind == TypeKind::uuid) return std::nullopt;
    const std::string functions = (catalog_ ? sql_name(dialect_, *catalog_) + "." : "") + "system.";
    return equals(functions + describe(field_.transform, column_), field_.type, value);
  }

 private:
  std::optional<Term> equals(const std::string& left, const Type& type, const Value& value) const {
    return sql_literal(dialect_, type, value).transform([&](const std::string& right) {
      return Term{left + " = " + right, left, right};
    });
  }

  std::optional<Term> range(const Value& low, const Value& high) const {
    const auto from = sql_literal(dialect_, field_.source_type, low);
    const auto to = sql_literal(dialect_, field_.source_type, high);
    if (!from || !to) return std::nullopt;
    return Term{fmt::format("{0} >= {1} AND {0} < {2}", column_, *from, *to)};
  }

  std::optional<Term> period(std::int64_t ordinal) const {
    const Type& source = field_.source_type;
    const TransformKind kind = field_.transform.kind;
    if (source.kind == TypeKind::date && kind == TransformKind::day) return equals(column_, source, ordinal);
    const auto start = [&](std::int64_t number) -> std::optional<Value> {
      const std::int64_t seconds = period_start_seconds(kind, number);
      if (source.kind == TypeKind::date) return divide_down(seconds, seconds_per_day);
      std::int64_t ticks = 0;
      if (!source.is_timestamp() || __builtin_mul_overflow(seconds, source.ticks_per_second(), &ticks))
        return std::nullopt;
      return ticks;
    };
    const auto low = start(ordinal);
    const auto high = start(ordinal + 1);
    return low && high ? range(*low, *high) : std::nullopt;
  }

  Dialect dialect_;
  const std::optional<std::string>& catalog_;
  const PartitionField& field_;
  std::string column_;
};

using Conjunction = std::vector<Term>;

std::string disjunction(std::span<const Conjunction> partitions) {
  // Iceberg cannot prune files by a function inside IN, so only bare columns are combined.
  const auto is_listable = [&](const Conjunction& terms) {
    return partitions.size() > 1 && terms.size() == 1 && !terms[0].left.empty() &&
           !terms[0].left.ends_with(')');
  };
  std::map<std::string, std::vector<std::string>> lists;
  std::vector<std::string> alternatives;
  for (const Conjunction& terms : partitions) {
    if (is_listable(terms)) {
      lists[terms[0].left].push_back(terms[0].right);
      continue;
    }
    const std::string all =
        join(std::vector(std::from_range, terms | std::views::transform(&Term::text)), " AND ");
    alternatives.push_back(partitions.size() > 1 && all.contains(" AND ") ? "(" + all + ")" : all);
  }
  for (const auto& [column, values] : lists) {
    alternatives.insert(alternatives.begin(), fmt::format("{} IN ({})", column, join(values, ", ")));
  }
  return join(alternatives, " OR ");
}

/// Returns the value of `coarse` for the rows that have `value` in `fine`, or nothing if they may have
/// several.
std::optional<Value> value_under(const PartitionField& fine, const Value& value,
                                 const PartitionField& coarse) {
  if (coarse.transform.kind == TransformKind::always_null) return std::nullopt;
  PartitionKey key;
  append_to_key(key, value);
  return target_partition({.fields = {fine}}, key, {.fields = {coarse}})
      .transform([](const PartitionKey& found) { return decode_key(found).front(); });
}

/// Writes the terms of partitions, and records the fields that they do not select exactly.
class ConjunctionWriter {
 public:
  ConjunctionWriter(Dialect dialect, const std::optional<std::string>& catalog,
                    const std::map<int, PartitionSpec>& specs)
      : dialect_(dialect), catalog_(catalog), specs_(specs) {}

  Conjunction write(const StepPartition& partition) {
    Conjunction terms;
    for (const auto& [field, value] :
         std::views::zip(specs_.at(partition.spec_id).fields, decode_key(partition.key))) {
      if (field.transform.kind == TransformKind::always_null) continue;
      std::optional<Term> term = is_accepted(field) ? term_of(field, value) : std::nullopt;
      if (!term) {
        left_out.insert(field.name);
        term = widened(field, value);
      }
      if (term && !std::ranges::contains(terms, *term)) terms.push_back(*std::move(term));
    }
    return terms;
  }

  std::set<std::string> left_out;

 private:
  std::optional<Term> term_of(const PartitionField& field, const Value& value) const {
    std::optional<Term> term = TermWriter(dialect_, catalog_, field).write(value);
    if (term) term->column = sql_column(dialect_, field.source_path);
    return term;
  }

  /// Trino and Athena reject a condition unless it selects whole partitions under every spec in use.
  bool is_accepted(const PartitionField& field) const {
    const auto selects_whole = [&](const PartitionField& other) {
      return &other == &field || value_under(other, {}, field).has_value();
    };
    return dialect_ == Dialect::spark || std::ranges::all_of(specs_, [&](const auto& spec) {
             return std::ranges::any_of(spec.second.fields, selects_whole);
           });
  }

  /// A term on another spec's coarser field, such as the day of an hour.
  std::optional<Term> widened(const PartitionField& field, const Value& value) const {
    if (dialect_ == Dialect::spark) return std::nullopt;
    for (const PartitionSpec& spec : std::views::values(specs_)) {
      for (const PartitionField& coarse : spec.fields) {
        const auto wider = is_accepted(coarse) ? value_under(field, value, coarse) : std::nullopt;
        if (auto term = wider ? term_of(coarse, *wider) : std::nullopt) return term;
      }
    }
    return std::nullopt;
  }

  Dialect dialect_;
  const std::optional<std::string>& catalog_;
  const std::map<int, PartitionSpec>& specs_;
};

/// Partitions that differ in one column only.
struct PartitionGroup {
  Conjunction shared;
  /// Each partition's terms on that column. Empty for a partition that has none.
  std::vector<Conjunction> alternatives;
};

std::vector<std::string> predicates_varying(const std::string& column,
                                            std::span<const Conjunction> partitions) {
  std::vector<PartitionGroup> groups;
  std::map<std::pair<Conjunction, bool>, std::size_t> places;
  for (const Conjunction& terms : partitions) {
    Conjunction own;
    Conjunction shared;
    for (const Term& term : terms) (term.column == column ? own : shared).push_back(term);
    const auto [place, is_new] = places.try_emplace({shared, own.empty()}, groups.size());
    if (is_new) groups.push_back({std::move(shared)});
    groups[place->second].alternatives.push_back(std::move(own));
  }
  std::vector<std::string> predicates;
  for (const auto& [shared, alternatives] : groups) {
    for (const auto batch : alternatives | std::views::chunk(partitions_per_statement)) {
      std::vector<std::string> parts(std::from_range, shared | std::views::transform(&Term::text));
      if (const std::string any = disjunction(batch); !any.empty())
        parts.push_back(!shared.empty() && any.contains(" OR ") ? "(" + any + ")" : any);
      predicates.push_back(join(parts, " AND "));
    }
  }
  return predicates;
}

/// Trino and Athena need a set of values for each column, so an OR may span only one column. This picks the
/// column that gives the fewest statements.
std::vector<std::string> predicates_by_column(std::span<const Conjunction> partitions) {
  std::set<std::string> columns;
  for (const Term& term : std::views::join(partitions)) columns.insert(term.column);
  std::vector<std::string> fewest;
  for (const std::string& column : columns) {
    std::vector<std::string> predicates = predicates_varying(column, partitions);
    if (fewest.empty() || predicates.size() < fewest.size()) fewest = std::move(predicates);
  }
  return fewest;
}

}  // namespace

PartitionFilters partition_filters(Dialect dialect, const std::optional<std::string>& catalog,
                                   const std::map<int, PartitionSpec>& specs,
                                   std::span<const StepPartition> partitions) {
  ConjunctionWriter writer(dialect, catalog, specs);
  std::set<Conjunction> seen;
  std::vector<Conjunction> conjunctions;
  for (const StepPartition& partition : partitions) {
    Conjunction terms = writer.write(partition);
    if (seen.insert(terms).second) conjunctions.push_back(std::move(terms));
  }

  PartitionFilters filters{.fields_left_out = {writer.left_out.begin(), writer.left_out.end()}};
  if (seen.contains({})) {
    filters.predicates.emplace_back();
  } else if (dialect != Dialect::spark) {
    filters.predicates = predicates_by_column(conjunctions);
  } else {
    for (const auto batch : conjunctions | std::views::chunk(partitions_per_statement))
      filters.predicates.push_back(disjunction(batch));
  }
  return filters;
}

}  // namespace icekeel::plan
