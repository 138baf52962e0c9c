#pragma once

// Whether a table's files are its alone. `check_writable` asks before every change, and the executor before
// anything is deleted.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

enum class OwnerKind : std::uint8_t {
  /// Delta Lake, Hudi or Paimon writes the table, so it takes no change at all.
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
  /// What `claim_table` records to set that evidence aside. It changes if the other owner writes again.
  std::vector<std::string> signs;
};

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

/// The next step for a user whom `owner` stands in the way of.
std::string ownership_advice(const Table& table, const OtherOwner& owner);

/// Records that these owners have let go of the table. One that writes again counts again.
void claim_table(const Table& table, const std::vector<OtherOwner>& others);

}  // namespace icekeel::table
