#pragma once

// The folders that a table writes to, as it would record them.

#include <array>
#include <string>
#include <vector>

#include "format/metadata.h"
#include "table/table.h"

namespace icekeel {

/// The properties that send a writer to other folders than the table's own.
constexpr std::array folder_properties = {"write.data.path", "write.metadata.path",
                                          "write.object-storage.path", "write.folder-storage.path"};

/// The folders that those properties name.
std::vector<std::string> configured_folders(const TableMetadata& table);

/// Where new metadata files go.
std::string metadata_folder(const TableMetadata& table);

/// The configured folders, and `data` and `metadata` under the location.
std::vector<std::string> content_folders(const TableMetadata& table);

/// Where a table keeps its files.
struct TableFolders {
  TableName name;
  std::optional<std::string> uuid;
  std::string location;
  /// Where its properties send new files instead.
  std::vector<std::string> other_folders;
};

TableFolders folders_of(const Table& table);

/// The hidden file in which Hadoop keeps the checksum of a local file.
std::string checksum_location(std::string_view location);

}  // namespace icekeel
