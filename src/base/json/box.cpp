#include "base/json/box.h"

#include "base/json/json.h"

namespace icekeel::inline base {

JsonBox::JsonBox() = default;

JsonBox::JsonBox(std::initializer_list<std::pair<std::string_view, Json>> members) : JsonBox(empty_object()) {
  for (const auto& [key, value] : members) (*json_)[std::string(key)] = value;
}

JsonBox JsonBox::empty_object() {
  return Json::object();
}

JsonBox::JsonBox(const JsonBox& other)
    : json_(other.json_ ? std::make_unique<Json>(*other.json_) : nullptr) {}

JsonBox::JsonBox(JsonBox&& other) noexcept = default;

JsonBox& JsonBox::operator=(JsonBox other) noexcept {
  json_ = std::move(other.json_);
  return *this;
}

JsonBox::~JsonBox() = default;

Json& JsonBox::operator*() {
  if (!json_) json_ = std::make_unique<Json>();
  return *json_;
}

const Json& JsonBox::operator*() const {
  static const Json null;
  return json_ ? *json_ : null;
}

Json& JsonBox::operator[](const std::string& key) {
  return (**this)[key];
}

}  // namespace icekeel::inline base
