#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/json_fwd.h"

namespace icekeel {

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// An empty object with room for `keys` keys, for `add` to fill.
Json json_object(std::size_t keys);
/// Adds a key that is known to be new. In bulk this is several times quicker than a braced list.
void add(Json& object, std::string key, Json value);

/// ISO 8601, or null.
Json instant_json(std::optional<std::int64_t> epoch_ms);

/// One line of JSON. Invalid UTF-8 is replaced, and control characters are escaped.
std::string to_text(const Json& json);
/// The same, indented.
std::string to_indented_text(const Json& json);

}  // namespace icekeel
