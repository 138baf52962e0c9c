#pragma once

#include <functional>
#include <vector>

#include "rows/scan.h"

namespace icekeel {

/// Some data files of a snapshot, read afresh from its manifests, and what all the others need of its
/// deletes. The table must outlive it.
struct HeadFiles {
  /// Throws if a wanted file is live twice.
  HeadFiles(const Table& table, const Snapshot* head, const RowResources& resources,
            const std::function<bool(const ScanTask&)>& is_wanted);

  const PlacedFile& delete_file(std::uint32_t index) const { return reader.planner.delete_file(index); }
  /// Null if it is not live, or was not wanted.
  const ScanTask* find(std::string_view path) const;

  TableReader reader;
  /// By path.
  std::vector<ScanTask> wanted;
  std::int64_t data_files = 0;
  /// By delete file: whether it applies to a data file that was not wanted.
  std::vector<bool> needed_by_others;
};

/// Sets `marks` for each of these deletes. Use one vector only with this function, which then takes time in
/// proportion to the files plus the deletes.
void mark_deletes(const DeleteIndex::Applicable& deletes, std::vector<bool>& marks);

/// What tells a delete file, or one vector of a Puffin file, from every other.
using DeleteId = std::pair<std::string, std::int64_t>;
DeleteId delete_id(const PlacedFile& placed);

}  // namespace icekeel
