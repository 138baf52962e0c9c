#pragma once

// Relates locations that the user typed to the locations that tables record.

#include <span>
#include <string>
#include <string_view>

#include "io/remap.h"

namespace icekeel::catalog {

/// `typed` as a table should record it: a local path becomes an absolute `file://` URI, and one under a
/// rule's NEW is put under its OLD.
std::string recorded_location(std::string_view typed, std::span<const io::RemapRule> rules);

/// Whether two locations, both already remapped, are one folder, through links or not.
bool is_same_location(std::string_view a, std::string_view b);

/// Whether the local file `path` belongs to the copy that `rules` lead to, and not to the original.
bool is_in_copy(const std::string& path, std::span<const io::RemapRule> rules);

}  // namespace icekeel::catalog
