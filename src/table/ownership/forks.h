#pragma once

// Versions of a table that another catalog has committed, on a line of its own.

#include <set>
#include <string>

#include "table/ownership/ownership.h"

namespace icekeel::table {

/// The sign that stands for one metadata file.
std::string version_sign(std::string_view location);

/// The evidence is a metadata file of this table whose predecessor is not among the table's own versions. One
/// stray file on top of an own version is a commit that was lost or killed, and shows nothing.
std::optional<OtherOwner> find_fork(const Table& table, const std::set<std::string>& dismissed);

}  // namespace icekeel::table
