#include "lab/spec_object.h"

#include <algorithm>

#include "base/json/access.h"
#include "base/text.h"
#include "base/units.h"

namespace icekeel::lab {
namespace {

std::string shown(const Json& json) {
  if (json.is_structured()) return json.is_array() ? "a list" : "an object";
  return to_text(json);
}

[[noreturn]] void refuse(const std::string& key, const Json& value, std::string_view wanted) {
  fail_spec(fmt::format("{}: it must be {}, and is {}", key, wanted, shown(value)));
}

}  // namespace

void fail_spec(std::string cause, std::string next_step) {
  if (next_step.empty()) next_step = "Correct the spec. docs/reference/lab.md describes every key.";
  throw Error(ErrorKind::usage, std::move(cause), std::move(next_step));
}

std::string scalar_text(const Json& json) {
  if (json.is_structured() || json.is_null())
    fail_spec(fmt::format("it must be a string, a number or a boolean, and is {}", shown(json)));
  return json.is_string() ? json.get<std::string>() : to_text(json);
}

SpecObject::SpecObject(const Json& json) : json_(json) {
  if (!json.is_object()) fail_spec(fmt::format("it must be an object, and is {}", shown(json)));
}

void SpecObject::allow(std::vector<std::string> keys) const {
  keys.emplace_back("comment");
  for (const auto& item : json_.items()) {
    if (!std::ranges::contains(keys, item.key()))
      fail_spec(fmt::format("there is no key '{}' here", item.key()), suggest_one_of(item.key(), keys));
  }
}

void SpecObject::require(const std::string& key) const {
  if (find(key) == nullptr) fail_spec(fmt::format("the key '{}' is missing", key));
}

const Json* SpecObject::find(const std::string& key) const {
  const Json& member = member_or_null(json_, key);
  return member.is_null() ? nullptr : &member;
}

std::optional<std::string> SpecObject::text(const std::string& key) const {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) refuse(key, *value, "a string");
  return value->get<std::string>();
}

std::optional<std::size_t> SpecObject::one_of(const std::string& key,
                                              const std::vector<std::string>& names) const {
  const auto name = text(key);
  if (!name) return std::nullopt;
  const auto found = std::ranges::find(names, lowercase(*name));
  if (found == names.end())
    fail_spec(fmt::format("{}: '{}' is not known", key, *name), suggest_one_of(*name, names));
  return found - names.begin();
}

std::optional<std::int64_t> SpecObject::whole(const std::string& key, std::int64_t least,
                                              std::int64_t most) const {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  const std::string text = value->is_structured() ? "" : scalar_text(*value);
  // JSON writers spell 1e6 as "1000000.0".
  const auto parsed = parse_integer(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
  if (!parsed || *parsed < least || *parsed > most)
    refuse(key, *value, fmt::format("a whole number from {} to {}", format_count(least), format_count(most)));
  return parsed;
}

std::optional<double> SpecObject::number(const std::string& key, double least, double most) const {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  const auto parsed = value->is_structured() ? std::nullopt : parse_number(scalar_text(*value));
  if (!parsed || *parsed < least || *parsed > most)
    refuse(key, *value, fmt::format("a number from {} to {}", least, most));
  return parsed;
}

bool SpecObject::flag(const std::string& key) const {
  const Json* value = find(key);
  if (value != nullptr && !value->is_boolean()) refuse(key, *value, "true or false");
  return value != nullptr && value->get<bool>();
}

const Json& SpecObject::list(const std::string& key) const {
  require(key);
  const Json& value = *find(key);
  if (!value.is_array()) refuse(key, value, "a list");
  if (value.empty()) fail_spec(fmt::format("{}: the list is empty", key));
  return value;
}

}  // namespace icekeel::lab
