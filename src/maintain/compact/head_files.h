#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "rows/scan.h"

namespace icekeel::maintain {

/// Some data files of a snapshot, read afresh from its manifests, and what all the others need of its
/// deletes. The table must outlive it.
class HeadFiles {
 public:
  /// Throws if a wanted file is live twice.
  HeadFiles(const table::Table& table, const Snapshot* head, const Resources& resources,
            const std::function<bool(const table::ScanTask&)>& is_wanted);
  /// The files that `earlier` has, at another head. It reads only the data manifests that `earlier` did not,
  /// so a commit keeps up with busy writers however large the table is. A file that has left since may still
  /// count as needing its partition's deletes; one that was there before does not mark those that name it.
  HeadFiles(const table::Table& table, const Snapshot& head, const Resources& resources,
            const HeadFiles& earlier);

  const table::PlacedFile& delete_file(std::uint32_t index) const {
    return reader.planner.delete_file(index);
  }
  /// Null if it is not live, or was not wanted.
  const table::ScanTask* find(std::string_view path) const;

  rows::TableReader reader;
  /// By path.
  std::vector<table::ScanTask> wanted;
  /// In the manifests that it read.
  std::int64_t data_files = 0;
  /// By delete file: whether it applies to a data file that was not wanted.
  std::vector<bool> needed_by_others;

 private:
  /// A path, and what its entries inherit.
  using ManifestKey = std::tuple<std::string, std::int64_t, std::optional<std::int64_t>>;

  void read_tasks(const std::function<bool(const table::ScanTask&)>& is_wanted);

  std::set<ManifestKey> data_manifests_;
  /// By spec and partition: the lowest sequence number of the files that were not wanted.
  std::map<int, std::unordered_map<PartitionKey, std::int64_t>> oldest_others_;
};

/// Sets `marks` for each of these deletes. Use one vector only with this function, which then takes time in
/// proportion to the files plus the deletes.
void mark_deletes(const table::DeleteIndex::Applicable& deletes, std::vector<bool>& marks);

/// What tells a delete file, or one vector of a Puffin file, from every other.
using DeleteId = std::pair<std::string, std::int64_t>;
DeleteId delete_id(const table::PlacedFile& placed);

}  // namespace icekeel::maintain
