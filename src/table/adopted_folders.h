#pragma once

// The folders of the Hive tables whose files a table has adopted. What lies in them stays Hive's, wherever
// the table's location and properties later point.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "io/location.h"
#include "table/table.h"

namespace icekeel::table {

/// Each folder has a property of its own, so that none grows beyond what a metastore accepts.
constexpr std::string_view adopted_folder_prefix = "icekeel.adopted-folder.";

inline std::string adopted_folder_key(std::string_view folder) {
  return fmt::format("{}{:016x}", adopted_folder_prefix, hash64(folder));
}

/// Returns the folders in their resolved form.
inline std::vector<std::string> adopted_folders(const Table& table) {
  std::vector<std::string> folders;
  for (const auto& [key, folder] : table.metadata.properties) {
    if (key.starts_with(adopted_folder_prefix)) folders.push_back(table.store->resolve(folder));
  }
  return folders;
}

/// Returns the first of `folders` that is `location` or holds it.
inline std::optional<std::string> find_enclosing(const std::vector<std::string>& folders,
                                                 std::string_view location) {
  for (const std::string& folder : folders) {
    if (io::strip_folder(location, folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace icekeel::table
