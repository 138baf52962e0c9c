#pragma once

// Whether anything else uses a table's files. `check_writable` checks this before every change, and the
// executor checks it before deleting anything.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

/// The kinds of other owner that a table's files can have.
enum class OwnerKind : std::uint8_t {
  /// Delta Lake, Hudi or Paimon writes the table, so icekeel must not change it at all.
  other_format,
  nessie,
  second_catalog,
};

/// "other-format", "nessie", "second-catalog".
std::string_view to_string(OwnerKind kind);

/// Something besides this table that uses its files.
struct OtherOwner {
  OwnerKind kind = OwnerKind::other_format;
  /// A clause that gives the evidence.
  std::string reason;
  /// Identifiers of the evidence, which `claim_table` records to dismiss it. They change if the other owner
  /// writes again.
  std::vector<std::string> signs;
};

/// The result of looking for other users of a table's files.
struct Ownership {
  /// Other formats come first.
  std::vector<OtherOwner> others;
  /// A file or folder directly under the location that is not Iceberg's; empty if there is none.
  std::string foreign_name;

  bool is_read_only() const { return !others.empty() && others.front().kind == OwnerKind::other_format; }
};

/// Looks only for other formats, which costs a listing of the location and of each configured folder.
std::optional<OtherOwner> find_other_format(const Table& table);

/// Looks for every kind, which also lists the claims and the metadata folder.
Ownership examine_ownership(const Table& table);

/// Returns the next step to suggest when `owner` blocks an operation.
std::string ownership_advice(const Table& table, const OtherOwner& owner);

/// Records that these owners no longer use the table. An owner that writes again is detected again.
void claim_table(const Table& table, const std::vector<OtherOwner>& others);

}  // namespace icekeel::table
