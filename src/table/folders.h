#pragma once

// The folders that a table writes to, as it would record them.

#include <string>
#include <vector>

#include "catalog/write_folders.h"
#include "format/metadata.h"
#include "table/table.h"

namespace icekeel::table {

/// The folders in which a table keeps its files.
struct TableFolders {
  TableName name;
  std::optional<std::string> uuid;
  std::string location;
  /// The other folders to which the table's properties send new files.
  std::vector<std::string> other_folders;
};

TableFolders folders_of(const Table& table);

/// The hidden file in which Hadoop keeps the checksum of a local file.
std::string checksum_location(std::string_view location);

}  // namespace icekeel::table
