#pragma once

// The JSON files that one run writes and a later one reads: saved plans and receipts.

#include <string_view>

#include "base/json/access.h"
#include "base/json/json.h"

namespace icekeel::inline base {

/// The name and version that identify the format of a stored JSON file.
struct StoredFormat {
  std::string_view name;
  int version = 0;
};

/// Returns an object that holds only the format's name and version.
Json start_stored_json(const StoredFormat& format);
/// Throws for text that is not JSON, is of another format, or is of a later version.
Json parse_stored_json(std::string_view text, const StoredFormat& format);

}  // namespace icekeel::inline base
