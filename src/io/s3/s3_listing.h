#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.h"

namespace icekeel::io {

struct S3Page {
  /// Named from the prefix on.
  std::vector<ObjectInfo> objects;
  /// Markers of folders too, which are not among the objects.
  bool has_any_key = false;
  std::optional<std::string> next_token;
};

/// A reply to ListObjectsV2. Throws unless it is one, and all that it lists lies under `prefix`.
S3Page parse_s3_page(std::string_view document, std::string_view prefix);

}  // namespace icekeel::io
