#pragma once

// Detects forks: versions of a table that another catalog has committed in a separate history.

#include <set>
#include <string>

#include "table/ownership/ownership.h"

namespace icekeel::table {

/// Returns the `OtherOwner::signs` entry that identifies one metadata file.
std::string version_sign(std::string_view location);

/// The evidence of a fork is a metadata file of this table whose predecessor is not one of the table's own
/// versions. A single stray file on top of one of those versions is only a commit that lost a race or was
/// killed.
std::optional<OtherOwner> find_fork(const Table& table, const std::set<std::string>& dismissed);

}  // namespace icekeel::table
