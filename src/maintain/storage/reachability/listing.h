#pragma once

// The files under a table's location, and which of them an Iceberg writer could have made.

#include <set>
#include <string>
#include <vector>

#include "base/resources.h"
#include "maintain/storage/reachability/listed_files.h"
#include "rows/spool.h"
#include "table/table.h"

namespace icekeel::maintain {

/// A placeholder for a file's size. The size and modification time are then fetched only if the file turns
/// out to be unused.
constexpr std::int64_t size_not_fetched = -1;

/// A recursive listing of a table's location, spooled to disk.
class TableListing {
 public:
  /// Skips hidden names, as other orphan cleaners do. Symbolic links are neither followed nor listed, since
  /// their targets may belong to anyone.
  ///
  /// With `listed`, only the metadata folder is listed, since that is where other owners and stopped writers
  /// show. The other files come from `listed`, and their sizes and times are not fetched.
  TableListing(const table::Table& table, const ListedFiles* listed, const Resources& resources);

  /// Each file's location, with its size and its time of modification.
  const rows::Spool& files() const { return files_; }

  /// Whether the file is in the table's data or metadata folders, with an extension that Iceberg's writers
  /// use.
  bool is_icebergs(std::string_view location) const;
  /// Whether the file is in a Delta Lake or Hudi table below the location.
  bool is_in_other_format(std::string_view location) const;

  /// A hidden file or folder that is not icekeel's or Hadoop's, such as a stream's checkpoints. May be empty.
  const std::string& hidden_foreign_name() const { return hidden_foreign_name_; }
  /// How many files `listed` has under the location.
  std::int64_t files_from_list() const { return files_from_list_; }

 private:
  void walk(const table::Table& table, std::vector<std::string> folders, Workers& workers);
  /// Adds one listed object. Returns whether it is a folder to descend into.
  bool add_listed(const TableMetadata& table, const std::string& folder, const io::ObjectInfo& object);

  rows::Spool files_;
  std::vector<std::string> content_folders_;
  std::set<std::string> other_formats_;
  std::string hidden_foreign_name_;
  std::int64_t files_from_list_ = 0;
};

}  // namespace icekeel::maintain
