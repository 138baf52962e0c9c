#include "layout/binding.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/filter/comparison.h"
#include "layout/sql/constants.h"

namespace icekeel::layout {
namespace {

constexpr std::int64_t recent_micros = 92 * micros_per_day;

bool is_on_calendar(const Type& type) {
  return type.kind == TypeKind::date || type.is_timestamp();
}

/// Iceberg prints a date as its days, and a timestamp as its microseconds.
std::optional<Constant> instant_for(const Constant& constant, const Type& type) {
  if (!is_on_calendar(type))
    return constant.kind == Constant::Kind::instant ? std::optional(constant) : std::nullopt;
  const auto number = constant.kind == Constant::Kind::number ? parse_integer(constant.text) : std::nullopt;
  if (!number) return as_instant(constant);
  const std::int64_t unit = type.kind == TypeKind::date ? micros_per_day : 1;
  if (*number > limits::magnitude / unit || *number < -limits::magnitude / unit) return std::nullopt;
  return Constant{Constant::Kind::instant, {}, *number * unit};
}

Literal literal_for(const Constant& constant, const Type& type) {
  switch (constant.kind) {
    case Constant::Kind::null: return {};
    case Constant::Kind::boolean: return {LiteralKind::boolean, constant.text};
    case Constant::Kind::number:
      return {type.kind == TypeKind::string ? LiteralKind::string : LiteralKind::number, constant.text};
    case Constant::Kind::instant: break;
    default: return {LiteralKind::string, constant.text};
  }
  const bool is_date =
      type.kind == TypeKind::date || (!type.is_timestamp() && constant.epoch_micros % micros_per_day == 0);
  return {LiteralKind::string, is_date ? format_date(divide_down(constant.epoch_micros, micros_per_day))
                                       : format_timestamp(constant.epoch_micros, micros_per_second)};
}

std::optional<Column> column_at(const Schema& schema, std::span<const std::string> path) {
  Column column;
  const std::vector<Field>* fields = &schema.fields;
  for (const std::string& name : path) {
    const auto found = std::ranges::find_if(*fields, [&](const Field& field) {
      return field.name.size() == name.size() && lowercase(field.name) == name;
    });
    if (found == fields->end() || found->type.kind > TypeKind::structure) return std::nullopt;
    column.field = &*found;
    column.path.push_back(found->name);
    fields = &found->type.fields;
  }
  return column.field != nullptr && !column.field->type.is_nested() ? std::optional(column) : std::nullopt;
}

class ScanBinder {
 public:
  ScanBinder(const TableScan& scan, const Schema& schema, std::int64_t now_ms, const ValueDraw& draw,
             std::uint64_t number)
      : scan_(scan), schema_(schema), now_ms_(now_ms), draw_(draw), number_(number) {}

  BoundScan bind() && {
    if (scan_.time_ms && std::abs(*scan_.time_ms) < limits::magnitude / 1000)
      find_moving_columns(scan_.filter);
    bound_.filter = bind(scan_.filter, bound_.columns);
    return std::move(bound_);
  }

 private:
  /// Both ends of a range move, even if only the later one is recent.
  void find_moving_columns(const Filter& filter) {
    std::ranges::for_each(filter.terms, std::bind_front(&ScanBinder::find_moving_columns, this));
    const auto column = column_at(schema_, filter.column);
    for (const Constant& value : column ? std::span(filter.values) : std::span<const Constant>()) {
      const auto instant = instant_for(value, column->field->type);
      if (instant && std::abs(instant->epoch_micros - (*scan_.time_ms * 1000)) <= recent_micros)
        moving_.insert(column->field->id);
    }
  }

  Constant as_of_now(Constant instant, int field_id) {
    if (instant.is_relative || moving_.contains(field_id)) bound_.recent_columns.insert(field_id);
    if (instant.is_relative || !moving_.contains(field_id)) return instant;
    const bool is_midnight = instant.epoch_micros % micros_per_day == 0;
    instant.epoch_micros +=
        is_midnight ? (divide_down(now_ms_, day_ms) - divide_down(*scan_.time_ms, day_ms)) * micros_per_day
                    : (now_ms_ - *scan_.time_ms) * 1000;
    return instant;
  }

  /// Adds the columns that the result can prune by to `columns`.
  Predicate bind(const Filter& filter, std::set<int>& columns) {
    if (filter.test >= Test::opaque) return bind_test(filter, columns);
    std::vector<Predicate> terms;
    std::set<int> all;
    bool can_prune = true;
    for (const Filter& term : filter.terms) {
      std::set<int> own;
      terms.push_back(bind(term, own));
      can_prune &= filter.test != Test::any_of || !own.empty();
      all.merge(own);
    }
    if (!can_prune) return {};
    columns.merge(all);
    return filter.test == Test::any_of ? format::any_of(std::move(terms)) : format::all_of(std::move(terms));
  }

  Predicate ignore(std::string_view reason) {
    bound_.ignored.insert(reason);
    return {};
  }

  Predicate bind_test(const Filter& filter, std::set<int>& columns) {
    const auto column = column_at(schema_, filter.column);
    // Spark adds IS NOT NULL to every filter, and neither that nor <> rules out more than the odd file.
    if (!column || filter.test == Test::not_null || filter.test == Test::not_in) return {};
    if (filter.test == Test::opaque) return ignore(filter.reason);
    const Field& field = *column->field;
    if (std::ranges::contains(filter.values, Constant::Kind::unknown, &Constant::kind)) {
      columns.insert(field.id);
      return drawn(filter, field);
    }
    Comparison comparison{.test = filter.test};
    for (Constant value : filter.values) {
      if (const auto instant = instant_for(value, field.type)) value = as_of_now(*instant, field.id);
      comparison.literals.push_back(literal_for(value, field.type));
      const bool is_within_day =
          field.type.kind == TypeKind::date && value.epoch_micros % micros_per_day != 0;
      if (is_within_day && filter.test == Test::less) comparison.test = Test::less_equal;
      if (is_within_day && filter.test == Test::greater_equal) comparison.test = Test::greater;
    }
    constexpr std::string_view misfit = "a literal is not a value of its column";
    try {
      const auto test = bind_comparison(comparison, *column, /*is_negated=*/false);
      if (!test) return ignore(misfit);
      columns.insert(field.id);
      return *test;
    } catch (const Error&) {
      return ignore(misfit);
    }
  }

  /// A scan's unknown values all come from one row, so that they fit together. A range is then narrow.
  Predicate drawn(const Filter& filter, const Field& field) const {
    if (!draw_) return {};
    std::vector<Value> values;
    for (const auto [index, constant] : std::views::enumerate(filter.values)) {
      const bool has_hash = constant.kind == Constant::Kind::unknown && !constant.text.empty();
      if (auto value =
              draw_(field.id, hash64(has_hash ? constant.text : "", has_hash ? 0 : (number_ << 8) + index)))
        values.push_back(*std::move(value));
    }
    if (values.empty()) return {};
    const Test test = filter.test == Test::less          ? Test::less_equal
                      : filter.test == Test::greater     ? Test::greater_equal
                      : filter.test == Test::starts_with ? Test::in
                                                         : filter.test;
    return column_test(test, field.id, field.type, std::move(values));
  }

  const TableScan& scan_;
  const Schema& schema_;
  std::int64_t now_ms_;
  const ValueDraw& draw_;
  std::uint64_t number_;
  std::set<int> moving_;
  BoundScan bound_;
};

}  // namespace

BoundScan bind_scan(const TableScan& scan, const Schema& schema, std::int64_t now_ms, const ValueDraw& draw,
                    std::uint64_t number) {
  return ScanBinder(scan, schema, now_ms, draw, number).bind();
}

std::map<int, double> filter_shares(std::span<const TableScan> scans, const Schema& schema) {
  std::map<int, double> shares;
  for (const TableScan& scan : scans) {
    for (const int column : bind_scan(scan, schema, scan.time_ms.value_or(0)).columns) ++shares[column];
  }
  for (double& share : std::views::values(shares)) share /= static_cast<double>(scans.size());
  return shares;
}

std::string describe_shape(const BoundScan& scan, const Schema& schema) {
  std::map<int, std::string_view> kinds;
  for_each_test(scan.filter, [&](const Predicate& test) {
    kinds[test.field_id] = scan.recent_columns.contains(test.field_id) ? "recent"
                           : test.test == Test::in                     ? "look-up"
                           : test.test == Test::is_null                ? "null"
                           : test.test == Test::starts_with            ? "prefix"
                                                                       : "range";
  });
  std::vector<std::string> parts;
  for (const auto [id, kind] : kinds)
    parts.push_back(fmt::format("{} ({})", find_column(schema, id).value().name(), kind));
  return parts.empty() ? "no filter that can prune" : join(parts, ", ");
}

}  // namespace icekeel::layout
