#include "table/folders.h"

#include "io/location.h"

namespace icekeel {

TableFolders folders_of(const Table& table) {
  return {table.name, table.metadata.uuid, table.metadata.location, configured_folders(table.metadata)};
}

std::string checksum_location(std::string_view location) {
  return child_of(parent_of(location), "." + std::string(base_name(location)) + ".crc");
}

}  // namespace icekeel
