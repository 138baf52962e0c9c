#include "format/json/json_reader.h"

#include <new>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace icekeel::inline format {
namespace {

/// One level of type nesting takes up to four levels of JSON: Avro's record, its fields, a field and a union.
constexpr std::size_t max_json_depth = (4 * limits::nesting_depth) + 32;

}  // namespace

JsonDocument::JsonDocument(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (trim(text).empty()) fail_invalid("the JSON is empty");
  simdjson::dom::parser parser;
  simdjson::error_code code = parser.allocate(text.size(), max_json_depth);
  if (code == simdjson::SUCCESS)
    code = parser.parse_into_document(document_, text.data(), text.size()).error();
  switch (code) {
    case simdjson::SUCCESS: return;
    case simdjson::MEMALLOC: throw std::bad_alloc();
    case simdjson::DEPTH_ERROR:
      fail_invalid("the JSON is nested too deep; the limit is {} levels of types", limits::nesting_depth);
    case simdjson::UTF8_ERROR: fail_invalid("not valid JSON: it is not UTF-8 text");
    case simdjson::UNCLOSED_STRING:
      fail_invalid("not valid JSON: it ends inside a string, so it may be cut short");
    case simdjson::NUMBER_ERROR:
    case simdjson::BIGINT_ERROR: fail_invalid("not valid JSON: a number is malformed or too large");
    default: fail_invalid("not valid JSON: it is cut short, garbled, or more than one document");
  }
}

std::string_view as_text(JsonElement element, std::string_view name) {
  std::string_view text;
  if (element.get(text) != simdjson::SUCCESS) fail_invalid("'{}' must be a string", name);
  return text;
}

std::int64_t as_int64(JsonElement element, std::string_view name) {
  std::int64_t number = 0;
  if (element.get(number) != simdjson::SUCCESS) fail_invalid("'{}' must be a 64-bit integer", name);
  return number;
}

int as_int(JsonElement element, std::string_view name) {
  std::int64_t number = 0;
  if (element.get(number) != simdjson::SUCCESS || !std::in_range<int>(number)) {
    fail_invalid("'{}' must be a 32-bit integer", name);
  }
  return static_cast<int>(number);
}

simdjson::dom::array as_array(JsonElement element, std::string_view name) {
  simdjson::dom::array array;
  if (element.get(array) != simdjson::SUCCESS) fail_invalid("'{}' must be a list", name);
  return array;
}

JsonObject::JsonObject(JsonElement element, std::string_view name) {
  if (element.get(object_) != simdjson::SUCCESS) fail_invalid("{} must be a JSON object", name);
}

std::optional<JsonElement> JsonObject::find(std::string_view key) const {
  JsonElement element;
  if (object_.at_key(key).get(element) != simdjson::SUCCESS || element.is_null()) return std::nullopt;
  return element;
}

JsonElement JsonObject::at(std::string_view key) const {
  if (const auto element = find(key)) return *element;
  fail_invalid("'{}' is missing", key);
}

bool JsonObject::boolean(std::string_view key) const {
  bool flag = false;
  if (at(key).get(flag) != simdjson::SUCCESS) fail_invalid("'{}' must be true or false", key);
  return flag;
}

std::int64_t JsonObject::quantity(std::string_view key) const {
  const std::int64_t number = int64(key);
  if (number < -limits::magnitude || number > limits::magnitude) fail_invalid("'{}' is out of range", key);
  return number;
}

std::optional<std::string> JsonObject::optional_text(std::string_view key) const {
  return has(key) ? std::optional(text(key)) : std::nullopt;
}

std::optional<std::int64_t> JsonObject::optional_int64(std::string_view key) const {
  return has(key) ? std::optional(int64(key)) : std::nullopt;
}

std::optional<int> JsonObject::optional_integer(std::string_view key) const {
  return has(key) ? std::optional(integer(key)) : std::nullopt;
}

std::optional<std::int64_t> JsonObject::optional_quantity(std::string_view key) const {
  return has(key) ? std::optional(quantity(key)) : std::nullopt;
}

std::vector<JsonElement> JsonObject::items(std::string_view key) const {
  std::vector<JsonElement> items;
  if (const auto element = find(key)) {
    for (const JsonElement item : as_array(*element, key)) items.push_back(item);
  }
  return items;
}

Properties JsonObject::properties(std::string_view key) const {
  Properties properties;
  if (const auto element = find(key)) {
    for (const auto [name, value] : JsonObject(*element, key).members()) {
      if (value.is_null()) continue;
      properties.insert_or_assign(
          std::string(name), value.is_string() ? std::string(as_text(value, name)) : simdjson::minify(value));
    }
  }
  return properties;
}

}  // namespace icekeel::inline format
