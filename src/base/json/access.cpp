#include "base/json/access.h"

#include "base/error.h"
#include "base/json/json.h"
#include "base/limits.h"

namespace icekeel::inline base {
namespace {

const Json& typed_member(const Json& object, const char* key, bool (Json::*fits)() const noexcept,
                         std::string_view expected) {
  if (!has_member(object, key) || !(object.at(key).*fits)()) fail_invalid("'{}' must be {}", key, expected);
  return object.at(key);
}

const Json& null_json() {
  static const Json null;
  return null;
}

std::string string_or_empty(const Json& json) {
  return json.is_string() ? json.get<std::string>() : "";
}

/// The JSON library could count the depth in a callback, but its parser then takes quadratic time on a list
/// of objects.
bool nests_deeper_than(std::string_view text, int max_depth) {
  std::int64_t depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= max_depth; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == '[' || c == '{')) ++depth;
    if (!is_quoted && (c == ']' || c == '}')) --depth;
  }
  return depth > max_depth;
}

}  // namespace

std::expected<Json, JsonError> parse_json(std::string_view text, int max_depth) {
  if (nests_deeper_than(text, max_depth)) return std::unexpected(JsonError{.is_too_deep = true});
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    return std::unexpected(JsonError{.message = error.what()});
  }
}

Json parse_bounded_json(std::string_view text, int max_depth) {
  auto parsed = parse_json(text, max_depth);
  return parsed ? *std::move(parsed) : Json();
}

bool has_member(const Json& object, const char* key) {
  return !member_or_null(object, key).is_null();
}

const Json& object_at(const Json& object, const char* key) {
  return typed_member(object, key, &Json::is_object, "an object");
}

const Json& list_at(const Json& object, const char* key) {
  return typed_member(object, key, &Json::is_array, "a list");
}

std::string text_at(const Json& object, const char* key) {
  return typed_member(object, key, &Json::is_string, "a string").get<std::string>();
}

std::vector<std::string> texts_at(const Json& object, const char* key) {
  std::vector<std::string> texts;
  for (const Json& item : list_at(object, key)) {
    if (!item.is_string()) fail_invalid("'{}' must be a list of strings", key);
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

bool flag_at(const Json& object, const char* key) {
  return typed_member(object, key, &Json::is_boolean, "true or false").get<bool>();
}

std::int64_t number_at(const Json& object, const char* key, std::int64_t least) {
  const Json& json = typed_member(object, key, &Json::is_number_integer, "a whole number");
  const auto number = json.get<std::int64_t>();
  if (number < least || number > limits::magnitude || (json.is_number_unsigned() && number < 0))
    fail_invalid("'{}' is out of range", key);
  return number;
}

std::optional<std::string> optional_text_at(const Json& object, const char* key) {
  return has_member(object, key) ? std::optional(text_at(object, key)) : std::nullopt;
}

std::optional<std::int64_t> optional_number_at(const Json& object, const char* key, std::int64_t least) {
  return has_member(object, key) ? std::optional(number_at(object, key, least)) : std::nullopt;
}

const Json& member_or_null(const Json& json, std::string_view key) {
  const auto found = json.find(key);
  return found == json.end() ? null_json() : *found;
}

std::string text_or_empty(const Json& json, std::string_view key) {
  return string_or_empty(member_or_null(json, key));
}

const Json& list_or_empty(const Json& json, std::string_view key) {
  static const Json empty = Json::array();
  const Json& member = member_or_null(json, key);
  return member.is_array() ? member : empty;
}

const Json& value_at_path(const Json& json, std::string_view path) {
  const Json::json_pointer pointer{std::string(path)};
  return json.contains(pointer) ? json.at(pointer) : null_json();
}

std::string text_at_path(const Json& json, std::string_view path) {
  return string_or_empty(value_at_path(json, path));
}

const Json* find_dotted_path(const Json& json, std::string_view path) {
  if (!json.is_object()) return nullptr;
  for (auto member = json.begin(); member != json.end(); ++member) {
    const std::string& key = member.key();
    if (path == key) return &*member;
    if (!path.starts_with(key) || path[key.size()] != '.') continue;
    if (const Json* inner = find_dotted_path(*member, path.substr(key.size() + 1))) return inner;
  }
  return nullptr;
}

}  // namespace icekeel::inline base
