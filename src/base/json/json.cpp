#include "base/json/json.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"

namespace icekeel::inline base {
namespace {

/// JSON requires escapes only below U+0020, but terminals also interpret other control characters.
std::string dump(const Json& json, int indent) {
  std::string text = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x7f; })) return text;
  std::string escaped;
  for (std::string_view rest = text; !rest.empty();) {
    const auto [value, length] = first_code_point(rest);
    if (value && *value >= 0x7f && is_control(*value)) {
      escaped += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*value));
    } else {
      escaped += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  }
  return escaped;
}

}  // namespace

Json json_object(std::size_t keys) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(keys);
  return object;
}

void add(Json& object, std::string key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(std::move(key), std::move(value));
}

Json instant_json(std::optional<std::int64_t> epoch_ms) {
  return epoch_ms ? Json(format_instant(*epoch_ms)) : Json();
}

std::string to_text(const Json& json) {
  return dump(json, -1);
}

std::string to_indented_text(const Json& json) {
  return dump(json, 2);
}

}  // namespace icekeel::inline base
