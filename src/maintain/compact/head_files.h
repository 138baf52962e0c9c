#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "rows/scan.h"

namespace icekeel::maintain {

/// Selected data files of a snapshot, read from its manifests without the cache, and which delete files the
/// other data files still need. The table must outlive it.
class HeadFiles {
 public:
  /// Throws if a wanted file is live twice.
  HeadFiles(const table::Table& table, const Snapshot* head, const Resources& resources,
            const std::function<bool(const table::ScanTask&)>& is_wanted);
  /// Reads the same files as `earlier` at a later head. It reads only the data manifests that `earlier` did
  /// not, so a commit keeps up with busy writers however large the table is. But `needed_by_others` is
  /// approximate: a file that has since been removed may still mark its partition's deletes, and a file from
  /// an old manifest does not mark the deletes that reference it by path.
  HeadFiles(const table::Table& table, const Snapshot& head, const Resources& resources,
            const HeadFiles& earlier);

  const table::PlacedFile& delete_file(std::uint32_t index) const {
    return reader.planner.delete_file(index);
  }
  /// Returns null if the file is not live, or was not wanted.
  const table::ScanTask* find(std::string_view path) const;

  rows::TableReader reader;
  /// The selected data files, sorted by path.
  std::vector<table::ScanTask> wanted;
  /// The number of data files in the manifests that were read.
  std::int64_t data_files = 0;
  /// For each delete file, whether it applies to a data file that was not wanted.
  std::vector<bool> needed_by_others;

 private:
  /// A manifest's path, and the values that its entries inherit.
  using ManifestKey = std::tuple<std::string, std::int64_t, std::optional<std::int64_t>>;

  void read_tasks(const std::function<bool(const table::ScanTask&)>& is_wanted);

  std::set<ManifestKey> data_manifests_;
  /// By spec and partition: the lowest sequence number of the files that were not wanted.
  std::map<int, std::unordered_map<PartitionKey, std::int64_t>> oldest_others_;
};

/// Sets `marks` for each of these deletes. Use one vector only with this function, which then takes time in
/// proportion to the files plus the deletes.
void mark_deletes(const table::DeleteIndex::Applicable& deletes, std::vector<bool>& marks);

/// Identifies a delete file, or one deletion vector in a Puffin file, by path and offset.
using DeleteId = std::pair<std::string, std::int64_t>;
DeleteId delete_id(const table::PlacedFile& placed);

}  // namespace icekeel::maintain
