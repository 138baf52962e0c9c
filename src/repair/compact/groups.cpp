#include "repair/compact/groups.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace icekeel {
namespace {

bool is_worth_redoing(const std::vector<ScanTask>& left, bool is_moving, const CompactOptions& options) {
  if (left.size() != 1) return !left.empty();
  return is_moving || options.rewrites_all || options.strategy != Strategy::binpack ||
         left.front().deletes.size() > 0;
}

}  // namespace

std::vector<PendingGroup> pending_groups(const Step& step, std::size_t most_files) {
  std::vector<PendingGroup> pending;
  for (const StepPartition& partition : step.partitions) {
    for (const std::vector<PathHash>& files : partition.file_groups) {
      if (files.empty()) continue;
      const std::int64_t parts = divide_up(std::ssize(files), static_cast<std::int64_t>(most_files));
      for (const auto part : std::views::chunk(files, divide_up(std::ssize(files), parts)))
        pending.push_back({partition.spec_id, partition.key, {part.begin(), part.end()}});
    }
  }
  return pending;
}

std::vector<PendingGroup> pending_again(const LiveGroup& group) {
  std::map<std::pair<int, PartitionKey>, std::vector<PathHash>> by_partition;
  for (const ScanTask& task : group.tasks)
    by_partition[{task.data.spec_id, task.data.file.partition}].push_back(hash_path(task.data.file.path));
  std::vector<PendingGroup> pending;
  for (auto& [partition, files] : by_partition)
    pending.push_back({partition.first, partition.second, std::move(files), group.setbacks + 1});
  return pending;
}

std::vector<LiveGroup> live_groups(std::span<const PendingGroup> pending, const HeadFiles& head,
                                   int current_spec_id, const CompactOptions& options, StepResult& result) {
  std::unordered_multimap<PathHash, const ScanTask*> by_hash;
  for (const ScanTask& task : head.wanted) by_hash.emplace(hash_path(task.data.file.path), &task);
  std::vector<LiveGroup> groups;
  LiveGroup moving;
  for (const PendingGroup& group : pending) {
    std::vector<ScanTask> tasks;
    for (const PathHash hash : group.files) {
      const auto [first, last] = by_hash.equal_range(hash);
      const auto found = std::find_if(first, last, [&](const auto& entry) {
        return entry.second->data.spec_id == group.spec_id &&
               entry.second->data.file.partition == group.partition;
      });
      if (found != last) tasks.push_back(*by_hash.extract(found).mapped());
    }
    const bool is_moving = group.spec_id != current_spec_id;
    if (tasks.size() != group.files.size() &&
        (group.setbacks == 0 || !is_worth_redoing(tasks, is_moving, options))) {
      result.notes.push_back(
          fmt::format("Skipped a group of {}: {} of them left the table since it was planned.",
                      counted(std::ssize(group.files), "file"), group.files.size() - tasks.size()));
    } else if (is_moving) {
      moving.tasks.append_range(tasks);
      moving.setbacks = std::max(moving.setbacks, group.setbacks);
    } else {
      groups.push_back({std::move(tasks), group.setbacks});
    }
  }
  if (!moving.tasks.empty()) groups.push_back(std::move(moving));
  for (LiveGroup& group : groups)
    std::ranges::stable_sort(group.tasks, {}, [](const ScanTask& task) { return task.data.sequence_number; });
  return groups;
}

}  // namespace icekeel
