#include "table/folders.h"

#include "io/location.h"

namespace icekeel {

std::vector<std::string> configured_folders(const TableMetadata& table) {
  std::vector<std::string> folders;
  for (const char* key : folder_properties) {
    if (const auto folder = find_property(table.properties, key); folder && !folder->empty())
      folders.emplace_back(*folder);
  }
  return folders;
}

std::string metadata_folder(const TableMetadata& table) {
  const auto named = find_property(table.properties, "write.metadata.path");
  return named && !named->empty() ? std::string(*named) : child_of(table.location, "metadata");
}

std::vector<std::string> content_folders(const TableMetadata& table) {
  std::vector<std::string> folders = configured_folders(table);
  for (const char* name : {"data", "metadata"}) folders.push_back(child_of(table.location, name));
  return folders;
}

TableFolders folders_of(const Table& table) {
  return {table.name, table.metadata.uuid, table.metadata.location, configured_folders(table.metadata)};
}

std::string checksum_location(std::string_view location) {
  return child_of(parent_of(location), "." + std::string(base_name(location)) + ".crc");
}

}  // namespace icekeel
