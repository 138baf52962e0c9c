#include "lab/generator.h"

#include <arrow/array/builder_base.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "lab/inferred.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/values.h"

namespace icekeel::lab {
namespace {

constexpr std::int64_t micros_per_day = seconds_per_day * micros_per_second;

// Each of these gives a value of `type`, as a cast in SQL would, or nothing if the type cannot hold it.

std::optional<Value> from_number(const Type& type, std::int64_t unscaled, int scale) {
  const auto divisor = static_cast<std::int64_t>(power_of_ten(scale));
  switch (type.kind) {
    case TypeKind::boolean: return unscaled != 0;
    case TypeKind::int32:
    case TypeKind::int64: return if_in_range(type, unscaled / divisor);
    case TypeKind::float32:
    case TypeKind::float64: return static_cast<double>(unscaled) / static_cast<double>(divisor);
    case TypeKind::string: return format_decimal(unscaled, scale);
    case TypeKind::decimal: {
      Int128 scaled = 0;
      if (__builtin_mul_overflow(Int128{unscaled}, power_of_ten(type.scale), &scaled)) return std::nullopt;
      return if_in_range(type, scaled / divisor);
    }
    default: return std::nullopt;
  }
}

std::optional<Value> from_day(const Type& type, std::int64_t day) {
  if (type.kind == TypeKind::date) return if_in_range(type, day);
  if (type.kind == TypeKind::string) return format_date(day);
  return type.is_timestamp() ? promote_date(type, day) : std::nullopt;
}

std::optional<Value> from_instant(const Type& type, std::int64_t micros) {
  if (type.kind == TypeKind::date) return divide_down(micros, micros_per_day);
  if (type.kind == TypeKind::time) return remainder_down(micros, micros_per_day);
  if (type.kind == TypeKind::string) return format_timestamp(micros, micros_per_second);
  std::int64_t ticks = 0;
  if (!type.is_timestamp() ||
      __builtin_mul_overflow(micros, type.ticks_per_second() / micros_per_second, &ticks))
    return std::nullopt;
  return ticks;
}

std::optional<Value> from_uuid(const Type& type, SeededRng rng) {
  std::string bytes = uuid_from_bits(rng.bits(), rng.branch(0).bits());
  if (type.kind == TypeKind::string) return format_uuid(bytes);
  if (type.kind != TypeKind::uuid && type.kind != TypeKind::binary && type.kind != TypeKind::fixed)
    return std::nullopt;
  return if_in_range(type, std::move(bytes));
}

std::optional<Value> from_template(const Type& type, const std::vector<TemplatePart>& parts,
                                   std::int64_t row) {
  if (type.kind != TypeKind::string && type.kind != TypeKind::binary) return std::nullopt;
  std::string text;
  for (const TemplatePart& part : parts) {
    text += part.text;
    if (part.modulus) text += std::to_string(row % *part.modulus);
  }
  return text;
}

/// For the kinds that make one value at a time.
std::optional<Value> value_of(const Generator& generator, const Type& type, std::int64_t row, SeededRng rng,
                              std::int64_t now_ms) {
  const std::int64_t span = generator.span;
  switch (generator.kind) {
    case GeneratorKind::sequence: return from_number(type, row, 0);
    case GeneratorKind::int_mod: return from_number(type, row % span, 0);
    case GeneratorKind::rand_int: return from_number(type, rng.below(span), 0);
    case GeneratorKind::rand_double: return from_number(type, rng.below(span), 2);
    case GeneratorKind::text_template: return from_template(type, generator.parts, row);
    case GeneratorKind::uuid: return from_uuid(type, rng);
    case GeneratorKind::now: return from_instant(type, now_ms * 1000);
    case GeneratorKind::ts_recent_days:
      return from_instant(type, (now_ms * 1000) - rng.below(span * micros_per_day));
    case GeneratorKind::date_sequence: return from_day(type, generator.first_day + (row % span));
    case GeneratorKind::date_random: return from_day(type, generator.first_day + rng.below(span));
    default: return Value();
  }
}

rows::ArrayPtr choose(const Generator& generator, const Type& type, const RowRange& range, SeededRng rng) {
  std::vector<double> weight_up_to;
  double total = 0;
  for (std::size_t rank = 1; rank <= generator.values.size(); ++rank) {
    total += generator.kind == GeneratorKind::skew_partition ? 1 / static_cast<double>(rank) : 1;
    weight_up_to.push_back(total);
  }
  std::vector<std::int32_t> chosen;
  for (std::int64_t row = range.first; row < range.first + range.count; ++row) {
    const bool is_listed = generator.lists_values_from && row >= *generator.lists_values_from;
    const std::int64_t index =
        is_listed
            ? row - *generator.lists_values_from
            : std::ranges::lower_bound(weight_up_to, rng.branch(row).share() * total) - weight_up_to.begin();
    chosen.push_back(static_cast<std::int32_t>(index));
  }
  return rows::take(rows::array_of(type, generator.values), chosen);
}

}  // namespace

void check_generator(const Generator& generator, const Field& field, std::int64_t rows) {
  const bool has_null =
      generator.kind == GeneratorKind::null || std::ranges::any_of(generator.values, is_null);
  if (field.required && has_null)
    throw Error(ErrorKind::usage, "the column is NOT NULL, and would get nulls",
                "Give it a `gen` that makes none.");
  // Test the ends of the range: the row number and the random number are each used modulo the span, if at
  // all.
  const std::int64_t last = generator.kind == GeneratorKind::sequence ? rows - 1 : generator.span - 1;
  const bool is_by_micros = generator.kind == GeneratorKind::ts_recent_days;
  for (const std::int64_t end :
       {std::int64_t{0}, is_by_micros ? (generator.span * micros_per_day) - 1 : last}) {
    if (value_of(generator, field.type, end, SeededRng(end), 0)) continue;
    throw Error(
        ErrorKind::usage, fmt::format("its values do not fit the type {}", to_string(field.type)),
        "Choose another kind, a smaller range or a wider type. The kind `inferred` suits every type.");
  }
}

rows::ArrayPtr generate(const Generator& generator, const Field& field, const RowRange& range,
                        SeededRng rng) {
  if (generator.kind == GeneratorKind::null) return rows::repeated(field.type, {}, range.count);
  if (!generator.values.empty()) return choose(generator, field.type, range, rng);
  const auto builder = rows::checked(arrow::MakeBuilder(rows::arrow_type(field.type)));
  rows::check(builder->Reserve(range.count));
  const Inference inference{generator.narrow_field_ids, range.now_ms};
  for (std::int64_t row = range.first; row < range.first + range.count; ++row) {
    if (generator.kind == GeneratorKind::inferred) {
      append_inferred(*builder, field, rng.branch(row), inference);
    } else if (const auto value = value_of(generator, field.type, row, rng.branch(row), range.now_ms)) {
      rows::append_value(*builder, *value);
    } else {
      fail_invalid("a value for column '{}' does not fit the type {}", field.name, to_string(field.type));
    }
  }
  return rows::checked(builder->Finish());
}

}  // namespace icekeel::lab
