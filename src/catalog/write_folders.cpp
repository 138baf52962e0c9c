#include "catalog/write_folders.h"

#include "io/location.h"

namespace icekeel::catalog {
namespace {

std::string default_data_folder(const TableMetadata& table) {
  return io::child_of(table.location, "data");
}

}  // namespace

std::vector<std::string> configured_folders(const TableMetadata& table) {
  std::vector<std::string> folders;
  for (const TextProperty* property : folder_properties) {
    if (const std::string_view folder = property->read(table.properties); !folder.empty())
      folders.emplace_back(folder);
  }
  return folders;
}

std::string data_folder(const TableMetadata& table) {
  for (const TextProperty* property : folder_properties) {
    const std::string_view folder = property->read(table.properties);
    if (property != &table_property::metadata_path && !folder.empty()) return std::string(folder);
  }
  return default_data_folder(table);
}

std::string metadata_folder(const TableMetadata& table) {
  const std::string_view folder = table_property::metadata_path.read(table.properties);
  return folder.empty() ? default_metadata_folder(table) : std::string(folder);
}

std::string default_metadata_folder(const TableMetadata& table) {
  return io::child_of(table.location, "metadata");
}

std::vector<std::string> content_folders(const TableMetadata& table) {
  std::vector<std::string> folders = configured_folders(table);
  folders.push_back(default_data_folder(table));
  folders.push_back(default_metadata_folder(table));
  return folders;
}

}  // namespace icekeel::catalog
