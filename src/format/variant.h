#pragma once

#include <string_view>

#include "base/json_fwd.h"

namespace icekeel {

/// Decodes Parquet's Variant encoding, version 1. Leaves are rendered as `to_json` renders values.
Json variant_to_json(std::string_view metadata, std::string_view value);

/// The same for metadata followed directly by its value, which is how manifests store variant bounds.
Json variant_to_json(std::string_view metadata_and_value);

}  // namespace icekeel
