#include "format/values/transform.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "base/bytes.h"
#include "base/calendar.h"
#include "base/text.h"
#include "base/units.h"
#include "format/values/transform_sources.h"

namespace icekeel::inline format {
namespace {

/// In the order of TransformKind.
constexpr std::array<std::string_view, 8> kind_names = {"identity", "bucket", "truncate", "year",
                                                        "month",    "day",    "hour",     "void"};

bool takes_parameter(TransformKind kind) {
  return kind == TransformKind::bucket || kind == TransformKind::truncate;
}

[[noreturn]] void refuse(const Transform& transform, const Type& source) {
  throw Error(ErrorKind::unsupported,
              fmt::format("cannot apply the transform {} to {}", to_string(transform), to_string(source)));
}

Value bucket(const Transform& transform, const Type& source, const Value& value) {
  std::string bytes;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    // Nanosecond timestamps hash as microseconds, so that both precisions share a bucket.
    append(bytes, divide_down(*integer, source.ticks_per_second() / micros_per_second));
  } else if (const auto* unscaled = std::get_if<Int128>(&value)) {
    bytes = encode_decimal(*unscaled);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    bytes = *text;
  } else {
    refuse(transform, source);
  }
  return bucket_of(bytes, transform.parameter);
}

Value truncate(const Transform& transform, const Type& source, const Value& value) {
  const int width = transform.parameter;
  const auto round_down = [&](Int128 number) { return number - (((number % width) + width) % width); };
  if (const auto* unscaled = std::get_if<Int128>(&value)) return round_down(*unscaled);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    // The most negative numbers wrap around, as they do in Java.
    if (source.kind == TypeKind::int32) return std::int64_t{static_cast<std::int32_t>(round_down(*integer))};
    return static_cast<std::int64_t>(round_down(*integer));
  }
  const auto* bytes = std::get_if<std::string>(&value);
  if (bytes == nullptr) refuse(transform, source);
  return std::string(truncate_bytes(source, *bytes, width));
}

Value period(const Transform& transform, const Type& source, const Value& value) {
  const auto* number = std::get_if<std::int64_t>(&value);
  const bool is_date = source.kind == TypeKind::date && transform.kind != TransformKind::hour;
  if (number == nullptr || (!is_date && !source.is_timestamp())) refuse(transform, source);
  if (transform.kind == TransformKind::hour) return divide_down(*number, source.ticks_per_second() * 3600);
  const std::int64_t days =
      is_date ? *number : divide_down(*number, source.ticks_per_second() * seconds_per_day);
  if (transform.kind == TransformKind::day) return days;
  const CivilDate date = civil_from_days(days);
  const std::int64_t years = date.year - 1970;
  return transform.kind == TransformKind::year ? years : (years * 12) + date.month - 1;
}

}  // namespace

Transform parse_transform(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  const auto open = lower.find('[');
  const bool has_parameter = open != std::string::npos && lower.ends_with(']');
  const std::string_view name = trim(std::string_view(lower).substr(0, has_parameter ? open : lower.size()));
  for (std::size_t i = 0; i < kind_names.size(); ++i) {
    const auto kind = static_cast<TransformKind>(i);
    if (kind_names.at(i) != name || takes_parameter(kind) != has_parameter) continue;
    if (!has_parameter) return {.kind = kind};
    const auto parameter = parse_integer(trim(lower.substr(open + 1, lower.size() - open - 2))).value_or(0);
    if (parameter > 0 && std::in_range<int>(parameter)) return {kind, static_cast<int>(parameter)};
  }
  return {.kind = TransformKind::unknown, .unknown_name = std::string(text)};
}

std::string to_string(const Transform& transform) {
  if (transform.kind == TransformKind::unknown) return transform.unknown_name;
  const std::string_view name = kind_names.at(std::to_underlying(transform.kind));
  return takes_parameter(transform.kind) ? fmt::format("{}[{}]", name, transform.parameter)
                                         : std::string(name);
}

std::string describe(const Transform& transform, std::string_view column) {
  if (transform.kind == TransformKind::identity) return std::string(column);
  if (!takes_parameter(transform.kind)) return fmt::format("{}({})", to_string(transform), column);
  return fmt::format("{}({}, {})", kind_names.at(std::to_underlying(transform.kind)), transform.parameter,
                     column);
}

Type result_type(const Transform& transform, const Type& source) {
  switch (transform.kind) {
    case TransformKind::identity:
    case TransformKind::truncate:
    case TransformKind::always_null: return source;
    case TransformKind::day: return {.kind = TypeKind::date};
    case TransformKind::unknown: return {.kind = TypeKind::unknown};
    default: return {.kind = TypeKind::int32};
  }
}

bool can_transform(const Transform& transform, const Type& source) {
  using enum TypeKind;
  const auto is_one_of = [&](std::initializer_list<TypeKind> kinds) {
    return std::ranges::contains(kinds, source.kind);
  };
  if (source.is_nested() || is_one_of({unknown, variant, geometry, geography})) return false;
  switch (transform.kind) {
    case TransformKind::identity:
    case TransformKind::always_null: return true;
    case TransformKind::bucket: return !is_one_of({boolean, float32, float64});
    case TransformKind::truncate: return is_one_of({int32, int64, decimal, string, binary});
    case TransformKind::hour: return source.is_timestamp();
    case TransformKind::unknown: return false;
    default: return source.is_timestamp() || source.kind == date;
  }
}

Value apply_transform(const Transform& transform, const Type& source, const Value& value) {
  if (transform.kind == TransformKind::unknown) refuse(transform, source);
  if (is_null(value) || transform.kind == TransformKind::always_null) return {};
  if (transform.kind == TransformKind::bucket) return bucket(transform, source, value);
  if (transform.kind == TransformKind::truncate) return truncate(transform, source, value);
  return transform.is_temporal() ? period(transform, source, value) : value;
}

std::int64_t bucket_of(std::string_view bytes, int buckets) {
  return (murmur3(bytes) & std::numeric_limits<std::int32_t>::max()) % buckets;
}

std::string_view truncate_bytes(const Type& source, std::string_view bytes, std::size_t width) {
  if (source.kind != TypeKind::string) return bytes.substr(0, width);
  std::size_t length = 0;
  for (; width > 0 && length < bytes.size(); --width) length += first_code_point(bytes.substr(length)).length;
  return bytes.substr(0, length);
}

std::int64_t period_start_seconds(TransformKind period, std::int64_t ordinal) {
  if (period == TransformKind::hour) return ordinal * 3600;
  if (period == TransformKind::day) return ordinal * seconds_per_day;
  const std::int64_t months = period == TransformKind::year ? ordinal * 12 : ordinal;
  const CivilDate first{1970 + divide_down(months, 12), static_cast<int>(remainder_down(months, 12)) + 1, 1};
  return days_from_civil(first) * seconds_per_day;
}

std::string to_string(const Transform& transform, const Type& result, const Value& value) {
  const auto* ordinal = std::get_if<std::int64_t>(&value);
  if (!transform.is_temporal() || ordinal == nullptr || !std::in_range<std::int32_t>(*ordinal)) {
    return to_string(result, value);
  }
  std::string date =
      format_date(divide_down(period_start_seconds(transform.kind, *ordinal), seconds_per_day));
  switch (transform.kind) {
    case TransformKind::year: return date.substr(0, date.size() - 6);
    case TransformKind::month: return date.substr(0, date.size() - 3);
    case TransformKind::hour: return fmt::format("{}-{:02}", date, remainder_down(*ordinal, 24));
    default: return date;
  }
}

std::int32_t murmur3(std::string_view bytes) {
  const auto scramble = [](std::uint32_t word) { return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U; };
  const auto length = static_cast<std::uint32_t>(bytes.size());
  std::uint32_t hash = 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    hash = (std::rotl(hash ^ scramble(load<std::uint32_t>(bytes)), 13) * 5) + 0xe6546b64U;
  }
  std::uint32_t tail = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) tail |= static_cast<unsigned char>(bytes[i]) << (8 * i);
  hash ^= scramble(tail) ^ length;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return static_cast<std::int32_t>(hash ^ hash >> 16);
}

}  // namespace icekeel::inline format
