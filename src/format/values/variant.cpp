#include "format/values/variant.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/bytes.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "format/values/value.h"

namespace icekeel::inline format {
namespace {

using Dictionary = std::vector<std::string_view>;

std::size_t take_unsigned(ByteReader& reader, std::size_t width) {
  std::uint32_t number = 0;
  std::ranges::copy(reader.take(width), reinterpret_cast<char*>(&number));
  return number;
}

std::vector<std::size_t> take_table(ByteReader& reader, std::size_t count, std::size_t width) {
  ByteReader table(reader.take(count * width));
  std::vector<std::size_t> numbers(count);
  for (std::size_t& number : numbers) number = take_unsigned(table, width);
  return numbers;
}

std::string_view slice(std::string_view bytes, std::size_t begin, std::size_t end) {
  if (begin > end || end > bytes.size()) fail_invalid("a variant has an offset outside its bytes");
  return bytes.substr(begin, end - begin);
}

Dictionary take_dictionary(ByteReader& reader) {
  const auto header = reader.take<std::uint8_t>();
  if ((header & 15) != 1) fail_invalid("variant encoding version {} is not 1", header & 15);
  const std::size_t width = (header >> 6) + 1;
  const std::size_t count = take_unsigned(reader, width);
  const auto offsets = take_table(reader, count + 1, width);
  const std::string_view names = reader.take(offsets.back());
  Dictionary dictionary(count);
  for (std::size_t i = 0; i < count; ++i) dictionary[i] = slice(names, offsets[i], offsets[i + 1]);
  return dictionary;
}

struct ObjectLayout {
  std::vector<std::size_t> ids;
  /// In the order of the ids, which need not be that of the values; then the end of the last value.
  std::vector<std::size_t> offsets;
  std::string_view values;
};

ObjectLayout take_object(ByteReader& reader, unsigned detail) {
  const std::size_t count = take_unsigned(reader, (detail & 16) != 0 ? 4 : 1);
  ObjectLayout object{.ids = take_table(reader, count, (detail >> 2 & 3) + 1),
                      .offsets = take_table(reader, count + 1, (detail & 3) + 1)};
  object.values = reader.take(object.offsets.back());
  return object;
}

Json take_primitive(ByteReader& reader, unsigned id) {
  struct Layout {
    TypeKind kind;
    std::size_t width;  // Zero: a length comes first.
  };
  using enum TypeKind;
  constexpr unsigned first_id = 5;
  constexpr std::array<Layout, 16> layouts = {{{int32, 4},
                                               {int64, 8},
                                               {float64, 8},
                                               {decimal, 4},
                                               {decimal, 8},
                                               {decimal, 16},
                                               {date, 4},
                                               {timestamptz, 8},
                                               {timestamp, 8},
                                               {float32, 4},
                                               {binary, 0},
                                               {string, 0},
                                               {time, 8},
                                               {timestamptz_ns, 8},
                                               {timestamp_ns, 8},
                                               {uuid, 16}}};
  if (id == 0) return nullptr;
  if (id <= 2) return id == 1;
  if (id == 3) return reader.take<std::int8_t>();
  if (id == 4) return reader.take<std::int16_t>();
  if (id - first_id >= layouts.size()) fail_invalid("a variant holds the unknown primitive type {}", id);

  const auto [kind, width] = layouts.at(id - first_id);
  const Type type{.kind = kind, .scale = kind == decimal ? reader.take<std::uint8_t>() : 0};
  std::string bytes(width == 0 ? reader.take_text() : reader.take(width));
  if (kind == decimal) std::ranges::reverse(bytes);  // Little-endian here, big-endian in Iceberg.
  return to_json(type, decode_value(type, bytes).value());
}

class Decoder {
 public:
  Decoder(Dictionary dictionary, std::size_t bytes)
      : dictionary_(std::move(dictionary)), allowance_(limits::ordinary_variant_bytes + (bytes * 64)) {}

  Json decode(std::string_view bytes, int depth) {
    if (depth > limits::nesting_depth)
      fail_invalid("a variant is nested over {} deep", limits::nesting_depth);
    ByteReader reader(bytes);
    const auto header = reader.take<std::uint8_t>();
    const unsigned detail = header >> 2;
    if ((header & 3) == 2) return decode_object(reader, detail, depth);
    if ((header & 3) == 3) return decode_array(reader, detail, depth);
    Json leaf = (header & 3) == 0 ? take_primitive(reader, detail) : Json(reader.take(detail));
    spend(bytes.size() - reader.rest().size());
    return leaf;
  }

 private:
  /// Offsets may overlap, so without a budget a few bytes could describe a value of unbounded size.
  void spend(std::size_t bytes) {
    if (bytes + sizeof(Json) > allowance_) fail_invalid("a variant expands far beyond its own size");
    allowance_ -= bytes + sizeof(Json);
  }

  Json decode_object(ByteReader& reader, unsigned detail, int depth) {
    const auto [ids, offsets, values] = take_object(reader, detail);
    Json::object_t object;
    object.reserve(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] >= dictionary_.size()) fail_invalid("a variant names a key outside its dictionary");
      spend(dictionary_[ids[i]].size());
      object.emplace_back(dictionary_[ids[i]], decode(slice(values, offsets[i], values.size()), depth + 1));
    }
    return object;
  }

  Json decode_array(ByteReader& reader, unsigned detail, int depth) {
    const std::size_t count = take_unsigned(reader, (detail & 4) != 0 ? 4 : 1);
    const auto offsets = take_table(reader, count + 1, (detail & 3) + 1);
    const std::string_view values = reader.take(offsets.back());
    Json array = Json::array();
    for (std::size_t i = 0; i < count; ++i) {
      spend(0);
      array.push_back(decode(slice(values, offsets[i], offsets[i + 1]), depth + 1));
    }
    return array;
  }

  Dictionary dictionary_;
  std::size_t allowance_;
};

}  // namespace

Json variant_to_json(std::string_view metadata, std::string_view value) {
  ByteReader reader(metadata);
  return Decoder(take_dictionary(reader), metadata.size() + value.size()).decode(value, 0);
}

std::vector<std::string_view> variant_keys(std::string_view metadata) {
  ByteReader reader(metadata);
  return take_dictionary(reader);
}

std::vector<VariantMember> variant_members(std::string_view object) {
  ByteReader reader(object);
  const auto header = reader.take<std::uint8_t>();
  if ((header & 3) != 2) fail_invalid("a variant has shredded fields, but is not an object");
  const auto [ids, offsets, values] = take_object(reader, header >> 2);
  std::vector<std::size_t> ends = offsets;
  std::ranges::sort(ends);
  if (std::ranges::adjacent_find(ends) != ends.end())
    fail_invalid("two fields of a variant share their bytes");
  std::vector<VariantMember> members;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto end = std::ranges::upper_bound(ends, offsets[i]);
    members.push_back({static_cast<std::uint32_t>(ids[i]),
                       std::string(slice(values, offsets[i], end != ends.end() ? *end : 0))});
  }
  return members;
}

VariantShape variant_shape(std::string_view value) {
  const unsigned basic_type = ByteReader(value).take<std::uint8_t>() & 3U;
  return basic_type == 2   ? VariantShape::object
         : basic_type == 3 ? VariantShape::array
                           : VariantShape::primitive;
}

std::vector<std::string_view> variant_elements(std::string_view array) {
  ByteReader reader(array);
  const unsigned detail = reader.take<std::uint8_t>() >> 2U;
  const std::size_t count = take_unsigned(reader, (detail & 4) != 0 ? 4 : 1);
  const auto offsets = take_table(reader, count + 1, (detail & 3) + 1);
  const std::string_view values = reader.take(offsets.back());
  std::vector<std::string_view> elements(count);
  for (std::size_t i = 0; i < count; ++i) elements[i] = slice(values, offsets[i], offsets[i + 1]);
  return elements;
}

Json variant_to_json(std::string_view metadata_and_value) {
  ByteReader reader(metadata_and_value);
  Decoder decoder(take_dictionary(reader), metadata_and_value.size());
  return decoder.decode(reader.rest(), 0);
}

}  // namespace icekeel::inline format
