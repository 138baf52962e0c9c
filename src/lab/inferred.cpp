#include "lab/inferred.h"

#include <arrow/array/builder_nested.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/calendar.h"
#include "base/random.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/values.h"

namespace icekeel {
namespace {

constexpr std::int64_t few_values = 8;
constexpr std::int64_t many_values = 1'000'000;
constexpr std::int64_t recent_days = 7;

std::string random_bytes(Dice dice, std::size_t length) {
  std::string bytes;
  while (bytes.size() < length) append(bytes, dice.branch(bytes.size()).bits());
  bytes.resize(length);
  return bytes;
}

/// In little-endian well-known binary, and on the globe.
std::string random_point(Dice dice) {
  std::string point = "\x01";
  append(point, std::uint32_t{1});
  append(point, (dice.branch(0).share() * 360) - 180);
  append(point, (dice.branch(1).share() * 180) - 90);
  return point;
}

Value primitive(const Field& field, Dice dice, std::int64_t now_ms) {
  const Type& type = field.type;
  if (type.is_timestamp()) {
    const std::int64_t ticks_per_ms = type.ticks_per_second() / 1000;
    return (now_ms * ticks_per_ms) - dice.below(recent_days * day_ms * ticks_per_ms);
  }
  switch (type.kind) {
    case TypeKind::boolean: return dice.below(2) == 1;
    case TypeKind::int32:
    case TypeKind::int64: return dice.below(many_values);
    case TypeKind::float32:
    case TypeKind::float64: return static_cast<double>(dice.below(many_values)) / 100;
    case TypeKind::decimal: return Int128{dice.below(many_values)} % power_of_ten(type.precision);
    case TypeKind::date: return divide_down(now_ms, day_ms) - dice.below(recent_days);
    case TypeKind::time: return dice.below(seconds_per_day * micros_per_second);
    case TypeKind::string: return fmt::format("{}_{}", field.name, dice.below(many_values));
    case TypeKind::uuid: return uuid_from_bits(dice.bits(), dice.branch(0).bits());
    case TypeKind::fixed: return random_bytes(dice, type.length);
    case TypeKind::binary: return random_bytes(dice, 8);
    case TypeKind::geometry:
    case TypeKind::geography: return random_point(dice);
    default: return {};
  }
}

/// A 32-bit integer, with an empty dictionary of field names.
void append_variant(arrow::StructBuilder& builder, Dice dice) {
  std::string value = "\x14";
  append(value, static_cast<std::int32_t>(dice.below(many_values)));
  check(builder.Append());
  append_value(*builder.child(0), std::string("\x01\x00\x00", 3));
  append_value(*builder.child(1), value);
}

}  // namespace

void append_inferred(arrow::ArrayBuilder& builder, const Field& field, Dice dice,
                     const Inference& inference) {
  const std::vector<Field>& parts = field.type.fields;
  if (field.type.kind == TypeKind::variant) {
    append_variant(static_cast<arrow::StructBuilder&>(builder), dice);
  } else if (field.type.kind == TypeKind::structure) {
    check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; i < std::ssize(parts); ++i)
      append_inferred(*builder.child(i), parts[i], dice.branch(i), inference);
  } else if (field.type.kind == TypeKind::list) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    // One element on average, so that lists of lists do not multiply.
    for (std::int64_t i = 0; i < dice.below(3); ++i)
      append_inferred(*list.value_builder(), parts[0], dice.branch(i), inference);
  } else if (field.type.kind == TypeKind::map) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    check(map.Append());
    if (dice.below(4) == 0) return;
    // A second key might equal the first.
    append_inferred(*map.key_builder(), parts[0], dice.branch(0), inference);
    append_inferred(*map.item_builder(), parts[1], dice.branch(1), inference);
  } else {
    if (std::ranges::contains(inference.narrow_field_ids, field.id))
      dice = Dice(field.id).branch(dice.below(few_values));
    append_value(builder, primitive(field, dice, inference.now_ms));
  }
}

std::vector<int> narrow_field_ids(const PartitionSpec& spec) {
  std::vector<int> ids;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind == TransformKind::identity || field.transform.kind == TransformKind::truncate)
      ids.append_range(field.source_ids);
  }
  return ids;
}

}  // namespace icekeel
