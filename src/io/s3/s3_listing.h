#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.h"

namespace icekeel::io {

/// One page of a ListObjectsV2 response.
struct S3Page {
  /// The names are relative to the prefix.
  std::vector<ObjectInfo> objects;
  /// This also counts folder markers, which are not in `objects`.
  bool has_any_key = false;
  std::optional<std::string> next_token;
};

/// Parses a ListObjectsV2 response. Throws if the document is anything else, or lists a key outside `prefix`.
S3Page parse_s3_page(std::string_view document, std::string_view prefix);

}  // namespace icekeel::io
