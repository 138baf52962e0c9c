#pragma once

#include <nlohmann/json_fwd.hpp>

namespace icekeel::inline base {

/// JSON that we write. Keys keep their order. Include base/json/json.h to use one.
using Json = nlohmann::ordered_json;

/// The `schema_version` of every document that `--json` prints.
constexpr int json_schema_version = 1;

}  // namespace icekeel::inline base
