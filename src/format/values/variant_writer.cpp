#include "format/values/variant_writer.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/text.h"

namespace icekeel::inline format {
namespace {

int width_for(std::size_t largest) {
  if (largest > UINT32_MAX) fail_invalid("a variant is over 4 GiB");
  return std::max(1, (static_cast<int>(std::bit_width(largest)) + 7) / 8);
}

template <typename Number>
void append_low_bytes(std::string& bytes, Number number, int width) {
  bytes.append(reinterpret_cast<const char*>(&number), width);
}

std::string primitive(int id, std::string_view payload = {}) {
  return static_cast<char>(id << 2) + std::string(payload);
}

std::string with_length(int id, const std::string& payload) {
  std::string bytes = primitive(id);
  append_counted(bytes, payload);
  return bytes;
}

std::string encoded_decimal(const Type& type, Int128 unscaled) {
  const int step = type.precision <= 9 ? 0 : type.precision <= 18 ? 1 : 2;
  std::string bytes = primitive(8 + step) + static_cast<char>(type.scale);
  append_low_bytes(bytes, unscaled, 4 << step);
  return bytes;
}

/// Writes the offsets of `values`, and then the values.
template <typename Values, typename Project>
void append_values(std::string& bytes, const Values& values, Project value_of, int offset_width) {
  std::size_t offset = 0;
  for (const auto& item : values) {
    append_low_bytes(bytes, offset, offset_width);
    offset += std::invoke(value_of, item).size();
  }
  append_low_bytes(bytes, offset, offset_width);
  for (const auto& item : values) bytes += std::invoke(value_of, item);
}

void gather_keys(const Json& json, std::vector<std::string_view>& keys, int depth) {
  if (depth > limits::nesting_depth) fail_invalid("a variant is nested over {} deep", limits::nesting_depth);
  if (!json.is_structured()) return;
  for (auto member = json.begin(); member != json.end(); ++member) {
    if (json.is_object()) keys.push_back(member.key());
    gather_keys(*member, keys, depth + 1);
  }
}

std::string encode_json_leaf(const Json& json) {
  if (json.is_null()) return encode_variant({}, {});
  if (json.is_boolean()) return encode_variant({.kind = TypeKind::boolean}, json.get<bool>());
  if (json.is_string()) return encode_variant({.kind = TypeKind::string}, json.get<std::string>());
  if (json.is_number_float()) return encode_variant({.kind = TypeKind::float64}, json.get<double>());
  if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX) {
    return encode_variant({.kind = TypeKind::decimal, .precision = 20}, Int128{json.get<std::uint64_t>()});
  }
  const auto number = json.get<std::int64_t>();
  return encode_variant_integer(number, std::in_range<std::int8_t>(number)    ? 1
                                        : std::in_range<std::int16_t>(number) ? 2
                                        : std::in_range<std::int32_t>(number) ? 4
                                                                              : 8);
}

/// The JSON parser would round a number that fits neither an integer nor a double.
void check_digits(std::string_view json) {
  constexpr int digits_of_a_double = 17;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      for (++at; json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (json[at] >= '1' && json[at] <= '9') {
      const std::string_view number = json.substr(at, json.find_first_not_of("0123456789.", at) - at);
      const std::string_view significant = number.substr(0, number.find_last_not_of("0.") + 1);
      if (std::ssize(significant) - (significant.contains('.') ? 1 : 0) > digits_of_a_double &&
          !parse_integer(number)) {
        throw Error(ErrorKind::invalid,
                    fmt::format("the number {} has too many digits for a variant", number.substr(0, 100)),
                    "Write it as a JSON string.");
      }
      at += number.size() - 1;
    }
  }
}

/// `keys` are sorted.
std::string encode_json(const Json& json, std::span<const std::string_view> keys) {
  if (!json.is_structured()) return encode_json_leaf(json);
  std::vector<std::string> elements;
  std::vector<VariantMember> members;
  for (auto member = json.begin(); member != json.end(); ++member) {
    if (json.is_array()) {
      elements.push_back(encode_json(*member, keys));
    } else {
      const auto id = std::ranges::lower_bound(keys, std::string_view(member.key())) - keys.begin();
      members.push_back({static_cast<std::uint32_t>(id), encode_json(*member, keys)});
    }
  }
  return json.is_array() ? encode_variant_array(elements) : encode_variant_object(std::move(members), keys);
}

std::string canonical_at(std::string_view value, std::span<const std::string_view> keys, int depth) {
  if (depth > limits::nesting_depth) fail_invalid("a variant is nested over {} deep", limits::nesting_depth);
  const VariantShape shape = variant_shape(value);
  if (shape == VariantShape::primitive) return std::string(value);
  if (shape == VariantShape::object) {
    std::vector<VariantMember> members = variant_members(value);
    for (VariantMember& member : members) member.value = canonical_at(member.value, keys, depth + 1);
    return encode_variant_object(std::move(members), keys);
  }
  std::vector<std::string> elements;
  for (const std::string_view element : variant_elements(value))
    elements.push_back(canonical_at(element, keys, depth + 1));
  return encode_variant_array(elements);
}

/// What the bytes would mean if they were of this type.
std::optional<Value> read_as(const Type& type, std::string_view value) {
  constexpr std::size_t header_and_length = 5;
  const auto after = [&](std::size_t skipped) {
    return std::string(value.substr(std::min(skipped, value.size())));
  };
  const bool is_short_string = (value.front() & 3) == 1;
  switch (type.kind) {
    case TypeKind::boolean: return value == primitive(1);
    case TypeKind::string:
    case TypeKind::binary: return after(is_short_string ? 1 : header_and_length);
    case TypeKind::decimal: {
      std::string digits = after(2);
      std::ranges::reverse(digits);
      return decode_value(type, digits);
    }
    default: return decode_value(type, after(1));
  }
}

}  // namespace

std::string canonical_variant(std::string_view value, std::span<const std::string_view> keys) {
  return canonical_at(value, keys, 0);
}

std::optional<Value> decode_variant(const Type& type, std::string_view value) {
  if (value.empty()) return std::nullopt;
  auto decoded = read_as(type, value);
  // A Parquet dictionary collapses all NaNs into one.
  if (!decoded || is_nan(*decoded) || !if_in_range(type, *decoded) || encode_variant(type, *decoded) != value)
    return std::nullopt;
  return decoded;
}

EncodedVariant variant_from_json(std::string_view text) {
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  // The parser stops at a NUL.
  if (json.is_discarded() || text.contains('\0')) fail_invalid("'{}' is not JSON", text.substr(0, 100));
  check_digits(text);
  std::vector<std::string_view> keys;
  gather_keys(json, keys, 0);
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());

  constexpr int version_1_sorted = 0x11;
  const int width = width_for(text.size());
  std::string metadata(1, static_cast<char>(version_1_sorted | ((width - 1) << 6)));
  append_low_bytes(metadata, keys.size(), width);
  append_values(metadata, keys, std::identity{}, width);
  return {std::move(metadata), encode_json(json, keys)};
}

std::string encode_variant_object(std::vector<VariantMember> members,
                                  std::span<const std::string_view> keys) {
  std::size_t total = 0;
  for (const VariantMember& member : members) {
    if (member.key_id >= keys.size()) fail_invalid("a variant names a key outside its dictionary");
    total += member.value.size();
  }
  std::ranges::sort(members, {}, [&](const VariantMember& member) { return keys[member.key_id]; });
  const bool is_large = members.size() > UINT8_MAX;
  const int id_width = width_for(keys.size());
  const int offset_width = width_for(total);
  std::string bytes(
      1, static_cast<char>(2 | ((offset_width - 1) << 2) | ((id_width - 1) << 4) | (is_large ? 64 : 0)));
  append_low_bytes(bytes, members.size(), is_large ? 4 : 1);
  for (const VariantMember& member : members) append_low_bytes(bytes, member.key_id, id_width);
  append_values(bytes, members, &VariantMember::value, offset_width);
  return bytes;
}

std::string encode_variant_array(std::span<const std::string> elements) {
  std::size_t total = 0;
  for (const std::string& element : elements) total += element.size();
  const bool is_large = elements.size() > UINT8_MAX;
  const int offset_width = width_for(total);
  std::string bytes(1, static_cast<char>(3 | ((offset_width - 1) << 2) | (is_large ? 16 : 0)));
  append_low_bytes(bytes, elements.size(), is_large ? 4 : 1);
  append_values(bytes, elements, std::identity{}, offset_width);
  return bytes;
}

std::string encode_variant_integer(std::int64_t value, int width) {
  std::string bytes = primitive(3 + std::countr_zero(static_cast<unsigned>(width)));
  append_low_bytes(bytes, value, width);
  return bytes;
}

std::string encode_variant(const Type& type, const Value& value) {
  if (is_null(value)) return primitive(0);
  switch (type.kind) {
    case TypeKind::boolean: return primitive(std::get<bool>(value) ? 1 : 2);
    case TypeKind::int32: return primitive(5, encode_value(type, value));
    case TypeKind::int64: return primitive(6, encode_value(type, value));
    case TypeKind::float64: return primitive(7, encode_value(type, value));
    case TypeKind::decimal: return encoded_decimal(type, std::get<Int128>(value));
    case TypeKind::date: return primitive(11, encode_value(type, value));
    case TypeKind::timestamptz: return primitive(12, encode_value(type, value));
    case TypeKind::timestamp: return primitive(13, encode_value(type, value));
    case TypeKind::float32: return primitive(14, encode_value(type, value));
    case TypeKind::binary: return with_length(15, std::get<std::string>(value));
    case TypeKind::string: {
      const auto& text = std::get<std::string>(value);
      return text.size() < 64 ? static_cast<char>((text.size() << 2) | 1) + text : with_length(16, text);
    }
    case TypeKind::time: return primitive(17, encode_value(type, value));
    case TypeKind::timestamptz_ns: return primitive(18, encode_value(type, value));
    case TypeKind::timestamp_ns: return primitive(19, encode_value(type, value));
    case TypeKind::uuid: return primitive(20, std::get<std::string>(value));
    default: fail_invalid("a variant cannot hold a {}", to_string(type));
  }
}

}  // namespace icekeel::inline format
