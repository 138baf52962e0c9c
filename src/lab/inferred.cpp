#include "lab/inferred.h"

#include <arrow/array/builder_nested.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/calendar.h"
#include "base/random.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/values.h"

namespace icekeel::lab {
namespace {

constexpr std::int64_t few_values = 8;
constexpr std::int64_t many_values = 1'000'000;
constexpr std::int64_t recent_days = 7;

std::string random_bytes(SeededRng rng, std::size_t length) {
  std::string bytes;
  while (bytes.size() < length) append(bytes, rng.branch(bytes.size()).bits());
  bytes.resize(length);
  return bytes;
}

/// In little-endian well-known binary, and on the globe.
std::string random_point(SeededRng rng) {
  std::string point = "\x01";
  append(point, std::uint32_t{1});
  append(point, (rng.branch(0).share() * 360) - 180);
  append(point, (rng.branch(1).share() * 180) - 90);
  return point;
}

Value primitive(const Field& field, SeededRng rng, std::int64_t now_ms) {
  const Type& type = field.type;
  if (type.is_timestamp()) {
    const std::int64_t ticks_per_ms = type.ticks_per_second() / 1000;
    return (now_ms * ticks_per_ms) - rng.below(recent_days * day_ms * ticks_per_ms);
  }
  switch (type.kind) {
    case TypeKind::boolean: return rng.below(2) == 1;
    case TypeKind::int32:
    case TypeKind::int64: return rng.below(many_values);
    case TypeKind::float32:
    case TypeKind::float64: return static_cast<double>(rng.below(many_values)) / 100;
    case TypeKind::decimal: return Int128{rng.below(many_values)} % power_of_ten(type.precision);
    case TypeKind::date: return divide_down(now_ms, day_ms) - rng.below(recent_days);
    case TypeKind::time: return rng.below(seconds_per_day * micros_per_second);
    case TypeKind::string: return fmt::format("{}_{}", field.name, rng.below(many_values));
    case TypeKind::uuid: return uuid_from_bits(rng.bits(), rng.branch(0).bits());
    case TypeKind::fixed: return random_bytes(rng, type.length);
    case TypeKind::binary: return random_bytes(rng, 8);
    case TypeKind::geometry:
    case TypeKind::geography: return random_point(rng);
    default: return {};
  }
}

/// A 32-bit integer, with an empty dictionary of field names.
void append_variant(arrow::StructBuilder& builder, SeededRng rng) {
  std::string value = "\x14";
  append(value, static_cast<std::int32_t>(rng.below(many_values)));
  rows::check(builder.Append());
  rows::append_value(*builder.child(0), std::string("\x01\x00\x00", 3));
  rows::append_value(*builder.child(1), value);
}

}  // namespace

void append_inferred(arrow::ArrayBuilder& builder, const Field& field, SeededRng rng,
                     const Inference& inference) {
  const std::vector<Field>& parts = field.type.fields;
  if (field.type.kind == TypeKind::variant) {
    append_variant(static_cast<arrow::StructBuilder&>(builder), rng);
  } else if (field.type.kind == TypeKind::structure) {
    rows::check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; i < std::ssize(parts); ++i)
      append_inferred(*builder.child(i), parts[i], rng.branch(i), inference);
  } else if (field.type.kind == TypeKind::list) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    rows::check(list.Append());
    // One element on average, so that lists of lists do not multiply.
    for (std::int64_t i = 0; i < rng.below(3); ++i)
      append_inferred(*list.value_builder(), parts[0], rng.branch(i), inference);
  } else if (field.type.kind == TypeKind::map) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    rows::check(map.Append());
    if (rng.below(4) == 0) return;
    // A second key might equal the first.
    append_inferred(*map.key_builder(), parts[0], rng.branch(0), inference);
    append_inferred(*map.item_builder(), parts[1], rng.branch(1), inference);
  } else {
    if (std::ranges::contains(inference.narrow_field_ids, field.id))
      rng = SeededRng(field.id).branch(rng.below(few_values));
    rows::append_value(builder, primitive(field, rng, inference.now_ms));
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

}  // namespace icekeel::lab
