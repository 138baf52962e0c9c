#pragma once

#include <vector>

#include "base/parallel.h"
#include "table/placed_file.h"
#include "table/table.h"

namespace icekeel::table {

/// The data files, delete files and vectors that one commit added and removed.
struct FileChanges {
  std::vector<PlacedFile> added;
  std::vector<PlacedFile> removed;
};

/// Compares the live entries of the manifests that only one of the two snapshots has, so it relies neither on
/// the summary nor on DELETED entries. `parent` may be null. Only delete files keep their column statistics.
FileChanges find_file_changes(const Table& table, const Snapshot* parent, const Snapshot& snapshot,
                              Workers& workers);

inline bool is_data(const PlacedFile& placed) {
  return placed.file.content == FileContent::data;
}

}  // namespace icekeel::table
