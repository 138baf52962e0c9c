#include "format/values/value.h"

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/calendar.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/values/variant.h"

namespace icekeel::inline format {
namespace {

__extension__ using UInt128 = unsigned __int128;

std::optional<Value> decode_decimal(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > sizeof(Int128)) return std::nullopt;
  UInt128 bits = (bytes.front() & 0x80) != 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
  return static_cast<Int128>(bits);
}

std::optional<Value> decode_integer(std::string_view bytes) {
  if (bytes.size() == 4) return std::int64_t{load<std::int32_t>(bytes)};
  if (bytes.size() == 8) return load<std::int64_t>(bytes);
  return std::nullopt;
}

std::string format_integer(const Type& type, std::int64_t number) {
  if (type.kind == TypeKind::date && std::in_range<std::int32_t>(number)) return format_date(number);
  if (type.kind == TypeKind::time && number >= 0) return format_time_of_day(number, micros_per_second);
  if (!type.is_timestamp()) return std::to_string(number);
  return format_timestamp(number, type.ticks_per_second()) + (type.has_zone() ? "+00:00" : "");
}

std::string format_real(const Type& type, double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  const bool narrow = type.kind == TypeKind::float32 && std::abs(number) <= std::numeric_limits<float>::max();
  std::string text = narrow ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string format_bytes_value(const Type& type, const std::string& bytes) {
  if (type.kind == TypeKind::string || type.kind == TypeKind::unknown) return bytes;
  return type.kind == TypeKind::uuid && bytes.size() == 16 ? format_uuid(bytes) : to_hex(bytes);
}

/// A corner of a bounding box: x, y, then z and m if there are any.
std::optional<std::string> format_corner(std::string_view bytes) {
  if (bytes.size() != 16 && bytes.size() != 24 && bytes.size() != 32) return std::nullopt;
  const auto axis = [&](std::size_t i) { return load<double>(bytes.substr(8 * i)); };
  const bool has_z = bytes.size() >= 24 && !std::isnan(axis(2));
  const bool has_m = bytes.size() == 32 && !std::isnan(axis(3));
  return fmt::format("POINT {}{}{}({} {}{}{})", has_z ? "Z" : "", has_m ? "M" : "", has_z || has_m ? " " : "",
                     axis(0), axis(1), has_z ? fmt::format(" {}", axis(2)) : "",
                     has_m ? fmt::format(" {}", axis(3)) : "");
}

}  // namespace

std::strong_ordering compare(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  return std::visit(
      [&]<typename Held>(const Held& left) -> std::strong_ordering {
        if constexpr (std::is_same_v<Held, double>) {
          return std::strong_order(left, std::get<double>(b));
        } else {
          return left <=> std::get<Held>(b);
        }
      },
      a);
}

std::optional<Value> promote_date(const Type& timestamp, std::int64_t days) {
  std::int64_t ticks = 0;
  if (__builtin_mul_overflow(days, seconds_per_day * timestamp.ticks_per_second(), &ticks))
    return std::nullopt;
  return ticks;
}

std::optional<Value> decode_value(const Type& type, std::string_view bytes) {
  if (type.is_timestamp() && bytes.size() == 4) return promote_date(type, load<std::int32_t>(bytes));
  if (type.is_timestamp()) return decode_integer(bytes);
  switch (type.kind) {
    case TypeKind::boolean: return bytes.size() == 1 ? std::optional<Value>(bytes[0] != 0) : std::nullopt;
    case TypeKind::int32:
    case TypeKind::int64:
    case TypeKind::date:
    case TypeKind::time: return decode_integer(bytes);
    case TypeKind::float32:
    case TypeKind::float64:
      if (bytes.size() == 4) return double{load<float>(bytes)};
      return bytes.size() == 8 ? std::optional<Value>(load<double>(bytes)) : std::nullopt;
    case TypeKind::decimal: return decode_decimal(bytes);
    case TypeKind::string:
    case TypeKind::uuid:
    case TypeKind::fixed:
    case TypeKind::binary: return std::string(bytes);
    default: return std::nullopt;
  }
}

std::string encode_value(const Type& type, const Value& value) {
  std::string bytes;
  if (const auto* flag = std::get_if<bool>(&value)) {
    bytes += *flag ? '\1' : '\0';
  } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    const bool is_narrow = type.kind == TypeKind::int32 || type.kind == TypeKind::date;
    is_narrow ? append(bytes, static_cast<std::int32_t>(*integer)) : append(bytes, *integer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    type.kind == TypeKind::float32 ? append(bytes, static_cast<float>(*real)) : append(bytes, *real);
  } else if (const auto* unscaled = std::get_if<Int128>(&value)) {
    bytes = encode_decimal(*unscaled);
  } else {
    bytes = std::get<std::string>(value);
  }
  return bytes;
}

Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

std::optional<Value> if_in_range(const Type& type, Value value) {
  bool fits = true;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    if (type.kind == TypeKind::int32 || type.kind == TypeKind::date)
      fits = std::in_range<std::int32_t>(*integer);
    if (type.kind == TypeKind::time) fits = *integer >= 0 && *integer < seconds_per_day * micros_per_second;
  } else if (const auto* unscaled = std::get_if<Int128>(&value)) {
    const Int128 limit = power_of_ten(type.precision);
    fits = *unscaled > -limit && *unscaled < limit;
  } else if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.kind == TypeKind::fixed) fits = std::ssize(*bytes) == type.length;
    if (type.kind == TypeKind::uuid) fits = bytes->size() == 16;
  }
  return fits ? std::optional(std::move(value)) : std::nullopt;
}

std::string encode_decimal(Int128 unscaled) {
  std::string bytes;
  // Stop once the rest is only a copy of the sign bit already written.
  do {
    bytes += static_cast<char>(unscaled & 0xff);
    unscaled >>= 8;
  } while (unscaled != ((bytes.back() & 0x80) != 0 ? -1 : 0));
  std::ranges::reverse(bytes);
  return bytes;
}

std::string format_decimal(Int128 unscaled, int scale) {
  const auto magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : static_cast<UInt128>(unscaled);
  std::string digits = fmt::format("{:0{}}", magnitude, std::max(scale, 0) + 1);
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  if (scale < 0) digits += fmt::format("E+{}", -scale);
  return unscaled < 0 ? "-" + digits : digits;
}

std::string to_string(const Type& type, const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return format_integer(type, *integer);
  if (const auto* real = std::get_if<double>(&value)) return format_real(type, *real);
  if (const auto* unscaled = std::get_if<Int128>(&value)) return format_decimal(*unscaled, type.scale);
  if (const auto* bytes = std::get_if<std::string>(&value)) return format_bytes_value(type, *bytes);
  return "null";
}

Json to_json(const Type& type, const Value& value) {
  if (is_null(value)) return nullptr;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  const bool temporal = type.kind == TypeKind::date || type.kind == TypeKind::time || type.is_timestamp();
  if (const auto* integer = std::get_if<std::int64_t>(&value); integer != nullptr && !temporal)
    return *integer;
  std::string text = to_string(type, value);
  if (std::holds_alternative<double>(value)) {
    // Convert through the text, so that the float 0.1 is not shown as 0.10000000149011612.
    if (const auto number = parse_number(text)) return *number;
  }
  return text;
}

Json bound_to_json(const Type& type, std::string_view bytes) {
  if (const auto value = decode_value(type, bytes)) return to_json(type, *value);
  if (type.kind == TypeKind::geometry || type.kind == TypeKind::geography) {
    if (const auto corner = format_corner(bytes)) return *corner;
  }
  if (type.kind == TypeKind::variant) {
    try {
      return variant_to_json(bytes);
    } catch (const Error&) {
      return "0x" + to_hex(bytes);
    }
  }
  return "0x" + to_hex(bytes);
}

}  // namespace icekeel::inline format
