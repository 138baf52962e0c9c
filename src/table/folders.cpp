#include "table/folders.h"

#include "io/location.h"

namespace icekeel::table {

TableFolders folders_of(const Table& table) {
  return {table.name, table.metadata.uuid, table.metadata.location,
          catalog::configured_folders(table.metadata)};
}

std::string checksum_location(std::string_view location) {
  return io::child_of(io::parent_of(location), "." + std::string(io::base_name(location)) + ".crc");
}

}  // namespace icekeel::table
