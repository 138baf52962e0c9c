#pragma once

// Claims: the files by which catalogs that share a table's folder detect each other.
// docs/reference/stored-formats.md gives their format.

#include <set>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

/// What a table's claim files show about other catalogs.
struct Claims {
  /// For each other catalog that has the table, a clause that says so.
  std::vector<std::string> others;
  /// The evidence of other owners that a user has dismissed, as in `OtherOwner::signs`.
  std::set<std::string> dismissed;
};

Claims read_claims(const Table& table);

/// Writes the claim of a catalog that is about to register the table. With `had_catalog`, the catalog that
/// wrote the table gets a claim too, unless it is known to have dropped the table. Returns the new files.
std::vector<std::string> leave_claim(const Table& table, bool had_catalog);

/// Withdraws the claim of a catalog that has dropped the table.
void withdraw_claim(const Table& table);

/// Writes the claim of the table's catalog, and removes every other claim.
void become_sole_claimant(const Table& table);

void dismiss_signs(const Table& table, const std::vector<std::string>& signs);

}  // namespace icekeel::table
