#include "verify/diff/file_diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.h"

namespace icekeel::verify {
namespace {

using DeleteName = std::pair<std::string, std::int64_t>;

DeleteName name_of(const table::PlacedFile& deletes) {
  return {deletes.file.path, deletes.file.content_offset.value_or(-1)};
}

/// Equal if the same deletes apply, in any order.
std::uint64_t hash_deletes(const table::ScanTask& task, const std::vector<std::uint64_t>& hashes) {
  std::uint64_t sum = 0;
  for (const table::DeleteIndex::Deletes deletes : task.deletes.all()) {
    for (const std::uint32_t index : deletes) sum += hashes[index];
  }
  return sum;
}

/// Calls `visit(task, hash of its path, hash of its deletes)`.
template <typename Visit>
void for_each_task(table::ScanPlanner& planner, Visit visit) {
  std::vector<std::uint64_t> hashes;
  for (std::uint32_t index = 0; index < planner.delete_files(); ++index) {
    const auto [path, offset] = name_of(planner.delete_file(index));
    hashes.push_back(hash64(path, offset));
  }
  for (auto tasks = planner.next_tasks(); !tasks.empty(); tasks = planner.next_tasks()) {
    for (table::ScanTask& task : tasks) visit(task, hash128(task.data.file.path), hash_deletes(task, hashes));
  }
}

}  // namespace

FileDiff diff_files(const table::Table& table, const Snapshot* from, const Snapshot* to,
                    const Resources& resources) {
  const std::array snapshots = {from, to};
  // For each path: the hash of its deletes, and how many times it is live.
  std::array<std::map<Hash128, std::pair<std::uint64_t, int>>, 2> live;
  std::array<std::set<DeleteName>, 2> deletes;
  for (std::size_t side = 0; side < 2; ++side) {
    table::ScanPlanner planner(table, snapshots[side], {}, resources.workers);
    for (std::uint32_t index = 0; index < planner.delete_files(); ++index)
      deletes[side].insert(name_of(planner.delete_file(index)));
    for_each_task(planner, [&](const table::ScanTask&, Hash128 path, std::uint64_t hash) {
      live[side][path].first += hash;
      ++live[side][path].second;
    });
  }
  FileDiff diff;
  for (std::size_t side = 0; side < 2; ++side) {
    DiffSide& own = diff[side];
    own.reader = std::make_unique<rows::TableReader>(
        table, snapshots[side], Predicate{},
        Resources{resources.workers, resources.events, resources.memory_bytes / 2});
    table::ScanPlanner& planner = own.reader->planner;
    for_each_task(planner, [&](table::ScanTask& task, Hash128 path, std::uint64_t) {
      const auto other = live[1 - side].find(path);
      if (other == live[1 - side].end()) own.files.push_back(task.data);
      if (other == live[1 - side].end() || other->second != live[side].at(path))
        own.tasks.push_back(std::move(task));
    });
    for (std::uint32_t index = 0; index < planner.delete_files(); ++index) {
      if (!deletes[1 - side].contains(name_of(planner.delete_file(index))))
        own.files.push_back(planner.delete_file(index));
    }
  }
  return diff;
}

}  // namespace icekeel::verify
