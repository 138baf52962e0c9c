#pragma once

// Folders that belong to Delta Lake, Hudi or Paimon. Each may also hold Iceberg metadata over the same files.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/store.h"

namespace icekeel::catalog {

/// Evidence that another table format uses a folder.
struct FormatFolder {
  /// "Delta Lake", "Hudi" or "Paimon".
  std::string_view format;
  /// The subfolder in which that format records its commits.
  std::string log;
};

/// Returns the format whose log folder has this name. Paimon's folder names are too common for one alone to
/// identify it.
std::optional<std::string_view> format_of_log(std::string_view name);

/// A folder's listing, and the other table formats found in it.
struct FolderContents {
  std::vector<FormatFolder> formats;
  /// The files and subfolders. On an object store, this may be only the first thousand.
  std::vector<io::ObjectInfo> children;
};

/// This usually takes one request. A folder that the caller may not list appears empty.
FolderContents examine_folder(const io::Store& store, std::string_view folder);

/// A table, of any format, whose folder contains a given location.
struct EnclosingTable {
  std::string folder;
  /// "Iceberg", or another format.
  std::string_view format;
};

/// The nearest table of any format at or above `folder`. The search ends below `root`, if that is on the way.
std::optional<EnclosingTable> find_enclosing_table(const io::Store& store, std::string_view folder,
                                                   std::string_view root = {});

}  // namespace icekeel::catalog
