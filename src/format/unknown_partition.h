#pragma once

// Dremio writes manifests whose partition record lacks a field of their spec. Such a value is unknown: the
// file's rows may have any values there. `decode_key` returns null for it, so whatever prunes, matches or
// writes by a file's partition must ask here first.

#include <string_view>
#include <vector>

#include "format/partition.h"

namespace icekeel::inline format {

/// Adds an unknown value for the next field. The key differs from every key of known values.
void append_unknown_to_key(PartitionKey& key);

bool has_unknown_value(std::string_view key);
/// Returns, for each value of the key, whether it is unknown.
std::vector<bool> unknown_values(std::string_view key);

}  // namespace icekeel::inline format
