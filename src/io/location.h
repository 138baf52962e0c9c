#pragma once

// Locations are opaque bytes. Nothing here decodes a percent sign or normalises a slash, because the result
// would name a different object.

#include <optional>
#include <string>
#include <string_view>

namespace icekeel::io {

/// "s3" of "s3://bucket/key", in lower case; "file" also of "file:/x". Empty for a bare path.
std::string scheme_of(std::string_view location);

/// Returns the local path of a bare path, or of any form of `file:` URI.
std::optional<std::string> local_path(std::string_view location);

/// Returns `location` with its scheme normalised: `s3a://` becomes `s3://`, and `file:` is removed.
std::string comparable(std::string_view location);

std::string child_of(std::string_view folder, std::string_view name);
/// What follows the last slash, ignoring slashes at the end.
std::string_view base_name(std::string_view location);
/// Returns the part before the `base_name`.
std::string_view parent_of(std::string_view location);

/// Returns what follows `prefix` in `location`, if `location` is that folder or is inside it. Equivalent
/// schemes, such as `s3a://` and `s3://`, or `file:/` and none, count as equal.
std::optional<std::string> strip_folder(std::string_view location, std::string_view prefix);

}  // namespace icekeel::io
