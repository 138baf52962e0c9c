#pragma once

// The files by which catalogs that share a table's folder learn of each other.
// docs/reference/stored-formats.md gives their format.

#include <set>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

struct Claims {
  /// For each other catalog that has the table, a clause that says so.
  std::vector<std::string> others;
  /// The signs of other owners that a user has set aside.
  std::set<std::string> dismissed;
};

Claims read_claims(const Table& table);

/// For a table that its catalog is about to register. With `had_catalog`, the catalog that wrote it gets a
/// claim too, unless it is known to have dropped it. Returns the files that are new.
std::vector<std::string> leave_claim(const Table& table, bool had_catalog);

/// For a table that its catalog has dropped.
void withdraw_claim(const Table& table);

/// Leaves the claim of the table's catalog, and removes every other.
void become_sole_claimant(const Table& table);

void dismiss_signs(const Table& table, const std::vector<std::string>& signs);

}  // namespace icekeel::table
