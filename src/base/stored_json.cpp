#include "base/stored_json.h"

#include "base/error.h"
#include "base/limits.h"

namespace icekeel {
namespace {

const Json& member(const Json& object, const char* key, bool (Json::*fits)() const noexcept,
                   std::string_view expected) {
  if (!has_member(object, key) || !(object.at(key).*fits)()) fail_invalid("'{}' must be {}", key, expected);
  return object.at(key);
}

}  // namespace

Json start_stored_json(const StoredFormat& format) {
  return {{"format", format.name}, {"format_version", format.version}};
}

Json parse_stored_json(std::string_view text, const StoredFormat& format) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > limits::nesting_depth) fail_invalid("it is nested too deep");
    return true;
  };
  Json json = Json::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (json.is_discarded()) fail_invalid("it is not valid JSON");
  if (!has_member(json, "format") || json.at("format") != format.name)
    fail_invalid("its 'format' is not '{}'", format.name);
  if (const std::int64_t version = number_at(json, "format_version", 1); version > format.version) {
    throw Error(ErrorKind::unsupported,
                fmt::format("its format version is {}, and this release reads {}", version, format.version),
                "Use the release that wrote it.");
  }
  return json;
}

bool has_member(const Json& object, const char* key) {
  return object.is_object() && object.contains(key) && !object.at(key).is_null();
}

const Json& object_at(const Json& object, const char* key) {
  return member(object, key, &Json::is_object, "an object");
}

const Json& list_at(const Json& object, const char* key) {
  return member(object, key, &Json::is_array, "a list");
}

std::string text_at(const Json& object, const char* key) {
  return member(object, key, &Json::is_string, "a string").get<std::string>();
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
  return member(object, key, &Json::is_boolean, "true or false").get<bool>();
}

std::int64_t number_at(const Json& object, const char* key, std::int64_t least) {
  const Json& json = member(object, key, &Json::is_number_integer, "a whole number");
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

}  // namespace icekeel
