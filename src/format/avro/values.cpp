#include "format/avro/values.h"

#include "base/calendar.h"
#include "base/text.h"

namespace icekeel::inline format::avro {
namespace {

/// Converts `cell` from the time unit of its logical type to the time unit of `type`.
std::optional<Value> rescale(const Cell& cell, const Type& type) {
  const std::string& logical_type = cell.step->logical_type;
  std::int64_t written = type.ticks_per_second();
  if (logical_type.ends_with("-millis")) written = 1000;
  if (logical_type.ends_with("-micros")) written = micros_per_second;
  std::int64_t ticks = 0;
  if (__builtin_mul_overflow(cell.integer, type.ticks_per_second() / written, &ticks)) return std::nullopt;
  return ticks;
}

std::optional<Value> from_integer(const Cell& cell, const Type& type) {
  if (type.is_timestamp() && cell.kind == Kind::int32) return promote_date(type, cell.integer);
  if (type.is_timestamp() || type.kind == TypeKind::time) return rescale(cell, type);
  switch (type.kind) {
    case TypeKind::int32:
    case TypeKind::date:
      return std::in_range<std::int32_t>(cell.integer) ? std::optional<Value>(cell.integer) : std::nullopt;
    case TypeKind::int64:
    case TypeKind::unknown: return cell.integer;
    case TypeKind::decimal: return Int128{cell.integer};
    default: return std::nullopt;
  }
}

std::optional<Value> from_bytes(const Cell& cell, const Type& type) {
  switch (type.kind) {
    case TypeKind::uuid:
      if (cell.bytes.size() == 16) return std::string(cell.bytes);
      return parse_uuid(cell.bytes);
    case TypeKind::decimal: return decode_value(type, cell.bytes);
    case TypeKind::string:
    case TypeKind::fixed:
    case TypeKind::binary:
    case TypeKind::unknown: return std::string(cell.bytes);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Value> to_value(const Cell& cell, const Type& type) {
  const bool untyped = type.kind == TypeKind::unknown;
  switch (cell.kind) {
    case Kind::null: return Value{};
    case Kind::boolean:
      return untyped || type.kind == TypeKind::boolean ? std::optional<Value>(cell.integer != 0)
                                                       : std::nullopt;
    case Kind::int32:
    case Kind::int64: return from_integer(cell, type);
    case Kind::float32:
    case Kind::float64:
      if (!untyped && type.kind != TypeKind::float32 && type.kind != TypeKind::float64) return std::nullopt;
      return decode_value({.kind = TypeKind::float64}, cell.bytes);
    default: return from_bytes(cell, type);
  }
}

}  // namespace icekeel::inline format::avro
