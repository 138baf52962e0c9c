#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/json/fwd.h"

namespace icekeel::inline base {

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// Returns an empty object with capacity for `keys` keys, for `add` to fill.
Json json_object(std::size_t keys);
/// Adds a key that is known to be new. In bulk this is several times quicker than a braced list.
void add(Json& object, std::string key, Json value);

/// Calls `read`, which may use the JSON library's own accessors. If one of those fails, the error is
/// "`complaint`: cause".
template <typename Read>
auto with_json_errors(std::string_view complaint, Read read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    fail_invalid("{}: {}", complaint, error.what());
  }
}

/// ISO 8601, or null.
Json instant_json(std::optional<std::int64_t> epoch_ms);

/// One line of JSON. Invalid UTF-8 is replaced, and control characters are escaped.
std::string to_text(const Json& json);
/// Like `to_text`, but indented.
std::string to_indented_text(const Json& json);

}  // namespace icekeel::inline base
