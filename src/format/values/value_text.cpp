#include "format/values/value_text.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/calendar.h"
#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"

namespace icekeel::inline format {
namespace {

constexpr int max_digits = 38;

template <typename Real>
std::optional<Value> parse_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Real number = 0;
  const char* const first = std::to_address(text.begin());
  const auto [end, failure] = std::from_chars(first, first + text.size(), number);
  if (failure != std::errc() || end != first + text.size()) return std::nullopt;
  return double{number};
}

std::optional<Value> parse_exact(const Type& type, std::string_view text) {
  const auto number = parse_scaled(text, type.scale);
  if (!number || !number->is_exact) return std::nullopt;
  if (type.kind == TypeKind::decimal) return if_in_range(type, number->unscaled);
  const auto narrow = static_cast<std::int64_t>(number->unscaled);
  return narrow == number->unscaled ? if_in_range(type, narrow) : std::nullopt;
}

std::optional<Value> parse_temporal(const Type& type, std::string_view text) {
  const bool is_time = type.kind == TypeKind::time;
  const auto instant = parse_instant((is_time ? "1970-01-01T" : "") + std::string(text));
  if (!instant) return std::nullopt;
  if (type.kind == TypeKind::date) {
    if (instant->nanos != 0 || instant->epoch_seconds % seconds_per_day != 0) return std::nullopt;
    return if_in_range(type, instant->epoch_seconds / seconds_per_day);
  }
  const std::int64_t nanos_per_tick = nanos_per_second / type.ticks_per_second();
  const Int128 ticks =
      (Int128{instant->epoch_seconds} * type.ticks_per_second()) + (instant->nanos / nanos_per_tick);
  if (instant->nanos % nanos_per_tick != 0 || static_cast<std::int64_t>(ticks) != ticks) return std::nullopt;
  return if_in_range(type, static_cast<std::int64_t>(ticks));
}

}  // namespace

std::optional<ScaledNumber> parse_scaled(std::string_view text, int scale) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  std::int64_t shift = scale;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const std::string_view digits = text.substr(mark + 1);
    const auto exponent = parse_integer(digits.substr(digits.starts_with('+') ? 1 : 0));
    if (!exponent || !std::in_range<std::int32_t>(*exponent)) return std::nullopt;
    shift += *exponent;
    text = text.substr(0, mark);
  }
  std::string digits(text);
  if (const auto point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return ScaledNumber{};

  const std::int64_t kept = std::ssize(digits) + shift;
  if (kept > max_digits) return ScaledNumber{power_of_ten(max_digits) * (is_negative ? -1 : 1), false};
  ScaledNumber number{.is_exact = digits.find_first_not_of('0', std::max<std::int64_t>(kept, 0)) ==
                                  std::string::npos};
  digits.resize(std::max<std::int64_t>(kept, 0), '0');
  for (const char digit : digits) number.unscaled = (number.unscaled * 10) + (digit - '0');
  if (is_negative) number.unscaled = -number.unscaled - (number.is_exact ? 0 : 1);
  return number;
}

std::optional<Value> parse_value(const Type& type, std::string_view text) {
  if (type.is_timestamp()) return parse_temporal(type, text);
  switch (type.kind) {
    case TypeKind::boolean: {
      const std::string word = lowercase(text);
      return word == "true" || word == "false" ? std::optional<Value>(word == "true") : std::nullopt;
    }
    case TypeKind::int32:
    case TypeKind::int64:
    case TypeKind::decimal: return parse_exact(type, text);
    case TypeKind::float32: return parse_real<float>(text);
    case TypeKind::float64: return parse_real<double>(text);
    case TypeKind::date:
    case TypeKind::time: return parse_temporal(type, text);
    case TypeKind::string: return is_utf8(text) ? std::optional<Value>(std::string(text)) : std::nullopt;
    case TypeKind::uuid: return parse_uuid(text);
    case TypeKind::fixed:
    case TypeKind::binary:
      return parse_hex(text).and_then([&](std::string bytes) { return if_in_range(type, std::move(bytes)); });
    default: return std::nullopt;
  }
}

Value value_from_json(const Type& type, const Json& json) {
  if (json.is_null()) return {};
  const std::string text = json.is_string() ? json.get<std::string>() : to_text(json);
  if (auto value = parse_value(type, text)) return *std::move(value);
  fail_invalid("'{}' is not a valid {}", text.substr(0, 100), to_string(type));
}

}  // namespace icekeel::inline format
