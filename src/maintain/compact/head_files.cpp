#include "maintain/compact/head_files.h"

#include <algorithm>

#include "base/error.h"

namespace icekeel::maintain {
namespace {

std::string_view path_of(const table::ScanTask& task) {
  return task.data.file.path;
}

}  // namespace

HeadFiles::HeadFiles(const table::Table& table, const Snapshot* head, const Resources& resources,
                     const std::function<bool(const table::ScanTask&)>& is_wanted)
    : reader(table, head, {}, resources), needed_by_others(reader.planner.delete_files()) {
  reader.planner.keep_nan_counts();
  reader.planner.skip_manifests([&](const ManifestFile& manifest) {
    data_manifests_.emplace(manifest.path, manifest.sequence_number, manifest.first_row_id);
    return false;
  });
  read_tasks(is_wanted);
}

HeadFiles::HeadFiles(const table::Table& table, const Snapshot& head, const Resources& resources,
                     const HeadFiles& earlier)
    : reader(table, &head, {}, resources),
      needed_by_others(reader.planner.delete_files()),
      oldest_others_(earlier.oldest_others_) {
  std::set<std::string> kept;
  reader.planner.skip_manifests([&](const ManifestFile& manifest) {
    const auto [key, is_new] =
        data_manifests_.emplace(manifest.path, manifest.sequence_number, manifest.first_row_id);
    return is_new && earlier.data_manifests_.contains(*key) && kept.insert(manifest.path).second;
  });
  for (const table::ScanTask& task : earlier.wanted) {
    if (kept.contains(*task.data.manifest))
      wanted.push_back({.data = task.data, .deletes = reader.planner.deletes_for(task.data)});
  }
  // A partition-scoped delete that applies to any file of the partition also applies to the oldest file.
  for (const auto& [spec_id, partitions] : oldest_others_) {
    for (const auto& [partition, oldest] : partitions)
      mark_deletes(reader.planner.deletes_for({{.partition = partition}, spec_id, oldest}), needed_by_others);
  }
  read_tasks([&](const table::ScanTask& task) { return earlier.find(task.data.file.path) != nullptr; });
}

void HeadFiles::read_tasks(const std::function<bool(const table::ScanTask&)>& is_wanted) {
  for (auto tasks = reader.planner.next_tasks(); !tasks.empty(); tasks = reader.planner.next_tasks()) {
    data_files += std::ssize(tasks);
    for (table::ScanTask& task : tasks) {
      if (is_wanted(task)) {
        wanted.push_back(std::move(task));
        continue;
      }
      mark_deletes(task.deletes, needed_by_others);
      const std::int64_t sequence_number = task.data.sequence_number.value_or(0);
      std::int64_t& oldest = oldest_others_[task.data.spec_id]
                                 .try_emplace(task.data.file.partition, sequence_number)
                                 .first->second;
      oldest = std::min(oldest, sequence_number);
    }
  }
  std::ranges::sort(wanted, {}, path_of);
  if (const auto twice = std::ranges::adjacent_find(wanted, {}, path_of); twice != wanted.end()) {
    throw Error(ErrorKind::invalid, fmt::format("the data file {} is live twice", path_of(*twice)),
                "See `icekeel check`.");
  }
}

const table::ScanTask* HeadFiles::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(wanted, path, {}, path_of);
  return found != wanted.end() && path_of(*found) == path ? &*found : nullptr;
}

void mark_deletes(const table::DeleteIndex::Applicable& deletes, std::vector<bool>& marks) {
  // Each list is a suffix of one list in sequence order, so every delete after a marked one is already
  // marked.
  for (const table::DeleteIndex::Deletes list : deletes.all()) {
    for (auto index = list.begin(); index != list.end() && !marks[*index]; ++index) marks[*index] = true;
  }
}

DeleteId delete_id(const table::PlacedFile& placed) {
  return {placed.file.path, placed.file.is_deletion_vector() ? placed.file.content_offset.value_or(-1) : -1};
}

}  // namespace icekeel::maintain
