#pragma once

// The files under a table's location, and which of them an Iceberg writer could have made.

#include <set>
#include <string>
#include <vector>

#include "rows/spool.h"
#include "table/table.h"

namespace icekeel::maintain {

/// In place of a file's size, where that and its time are looked up only if the file turns out to be unused.
constexpr std::int64_t not_looked_at = -1;

class TableListing {
 public:
  /// Passes over hidden names, as other cleaners do. Links are neither followed nor listed: what they lead to
  /// may be anyone's.
  TableListing(const table::Table& table, Workers& workers);

  /// Each file's location, with its size and its time of modification.
  const rows::Spool& files() const { return files_; }

  /// Whether it lies in the table's data or metadata folders, with an ending that Iceberg's writers use.
  bool is_icebergs(std::string_view location) const;
  /// Whether it lies in a Delta Lake or Hudi table below the location.
  bool is_in_other_format(std::string_view location) const;

 private:
  /// Returns whether it is a folder to look into.
  bool take_in(const TableMetadata& table, const std::string& folder, const io::ObjectInfo& object);

  rows::Spool files_;
  std::vector<std::string> content_folders_;
  std::set<std::string> other_formats_;
};

}  // namespace icekeel::maintain
