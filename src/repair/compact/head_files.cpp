#include "repair/compact/head_files.h"

#include <algorithm>

#include "base/error.h"

namespace icekeel {
namespace {

std::string_view path_of(const ScanTask& task) {
  return task.data.file.path;
}

}  // namespace

HeadFiles::HeadFiles(const Table& table, const Snapshot* head, const RowResources& resources,
                     const std::function<bool(const ScanTask&)>& is_wanted)
    : reader(table, head, {}, resources), needed_by_others(reader.planner.delete_files()) {
  reader.planner.keep_nan_counts();
  for (auto tasks = reader.planner.next_tasks(); !tasks.empty(); tasks = reader.planner.next_tasks()) {
    data_files += std::ssize(tasks);
    for (ScanTask& task : tasks)
      is_wanted(task) ? wanted.push_back(std::move(task)) : mark_deletes(task.deletes, needed_by_others);
  }
  std::ranges::sort(wanted, {}, path_of);
  if (const auto twice = std::ranges::adjacent_find(wanted, {}, path_of); twice != wanted.end()) {
    throw Error(ErrorKind::invalid, fmt::format("the data file {} is live twice", path_of(*twice)),
                "See `icekeel check`.");
  }
}

const ScanTask* HeadFiles::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(wanted, path, {}, path_of);
  return found != wanted.end() && path_of(*found) == path ? &*found : nullptr;
}

void mark_deletes(const DeleteIndex::Applicable& deletes, std::vector<bool>& marks) {
  // Each list is the newer end of a longer one, so all that follow a marked delete are marked too.
  for (const DeleteIndex::Deletes list : deletes.all()) {
    for (auto index = list.begin(); index != list.end() && !marks[*index]; ++index) marks[*index] = true;
  }
}

DeleteId delete_id(const PlacedFile& placed) {
  return {placed.file.path, placed.file.is_deletion_vector() ? placed.file.content_offset.value_or(-1) : -1};
}

}  // namespace icekeel
