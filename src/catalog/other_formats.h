#pragma once

// Folders that belong to Delta Lake, Hudi or Paimon. Each may also hold Iceberg metadata over the same files.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.h"

namespace icekeel::catalog {

struct FormatFolder {
  /// "Delta Lake", "Hudi" or "Paimon".
  std::string_view format;
  /// The subfolder in which that format records its commits.
  std::string log;
};

/// The format that names a subfolder so. Paimon's names are too common to tell by one.
std::optional<std::string_view> format_of_log(std::string_view name);

struct FolderContents {
  std::vector<FormatFolder> formats;
  /// Its files and folders; on an object store, perhaps only the first thousand.
  std::vector<io::ObjectInfo> children;
};

/// Usually one request. A folder that may not be listed shows nothing.
FolderContents look_into_folder(const io::Store& store, std::string_view folder);

struct EnclosingTable {
  std::string folder;
  /// "Iceberg", or another format.
  std::string_view format;
};

/// The nearest table of any format at or above `folder`. The search ends below `root`, if that is on the way.
std::optional<EnclosingTable> find_enclosing_table(const io::Store& store, std::string_view folder,
                                                   std::string_view root = {});

}  // namespace icekeel::catalog
