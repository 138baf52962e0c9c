#pragma once

#include <string_view>

#include "base/json_fwd.h"

namespace icekeel {

/// For what a server or a client sends. Null if it is not JSON, or nests more than 32 deep.
Json parse_bounded_json(std::string_view text);

}  // namespace icekeel
