#include "maintain/compact/groups.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "table/upserts.h"

namespace icekeel::maintain {

bool is_worth_rewriting(const std::vector<table::ScanTask>& left, const RewriteSettings& settings) {
  if (left.size() != 1) return !left.empty();
  const policy::CompactOptions& options = settings.options;
  const table::ScanTask& only = left.front();
  return only.data.spec_id != settings.spec_for(only.data).id || options.rewrites_all ||
         (options.strategy != policy::Strategy::binpack && !options.is_default_sort) ||
         only.deletes.size() > 0 || only.data.file.size_bytes > settings.thresholds.max_file_bytes();
}

std::vector<PendingGroup> pending_groups(const plan::Step& step, std::size_t max_files) {
  std::vector<PendingGroup> pending;
  for (const plan::StepPartition& partition : step.partitions) {
    for (const std::vector<analysis::PathHash>& files : partition.file_groups) {
      if (files.empty()) continue;
      const std::int64_t parts = divide_up(std::ssize(files), static_cast<std::int64_t>(max_files));
      for (const auto part : std::views::chunk(files, divide_up(std::ssize(files), parts)))
        pending.push_back({partition.spec_id, partition.key, {part.begin(), part.end()}});
    }
  }
  return pending;
}

std::vector<PendingGroup> pending_again(const LiveGroup& group) {
  std::map<std::pair<int, PartitionKey>, std::vector<analysis::PathHash>> by_partition;
  for (const table::ScanTask& task : group.tasks)
    by_partition[{task.data.spec_id, task.data.file.partition}].push_back(
        analysis::hash_path(task.data.file.path));
  std::vector<PendingGroup> pending;
  for (auto& [partition, files] : by_partition)
    pending.push_back({partition.first, partition.second, std::move(files), group.retries + 1});
  return pending;
}

std::vector<LiveGroup> live_groups(std::span<const PendingGroup> pending, const HeadFiles& head,
                                   const RewriteSettings& settings, StepResult& result) {
  const TableMetadata& metadata = settings.table.metadata;
  std::unordered_multimap<analysis::PathHash, const table::ScanTask*> by_hash;
  for (const table::ScanTask& task : head.wanted)
    by_hash.emplace(analysis::hash_path(task.data.file.path), &task);
  std::vector<LiveGroup> groups;
  LiveGroup moving;
  for (const PendingGroup& group : pending) {
    std::vector<table::ScanTask> tasks;
    for (const analysis::PathHash hash : group.files) {
      const auto [first, last] = by_hash.equal_range(hash);
      const auto found = std::find_if(first, last, [&](const auto& entry) {
        return entry.second->data.spec_id == group.spec_id &&
               entry.second->data.file.partition == group.partition;
      });
      if (found != last) tasks.push_back(*by_hash.extract(found).mapped());
    }
    const PartitionSpec* spec = metadata.find_spec(group.spec_id);
    const bool is_moving = group.spec_id != metadata.default_spec_id && !settings.keeps_specs;
    if (settings.keeps_specs && (spec == nullptr || !table::can_write_under(*spec))) {
      result.notes.push_back(fmt::format(
          "Skipped a group of {}: the table is upserted, and nothing can be written under partition spec {}.",
          counted(std::ssize(group.files), "file"), group.spec_id));
    } else if (tasks.size() != group.files.size() &&
               (group.retries == 0 || !is_worth_rewriting(tasks, settings))) {
      result.notes.push_back(
          fmt::format("Skipped a group of {}: {} of them left the table since it was planned.",
                      counted(std::ssize(group.files), "file"), group.files.size() - tasks.size()));
    } else if (is_moving) {
      moving.tasks.append_range(tasks);
      moving.retries = std::max(moving.retries, group.retries);
    } else {
      groups.push_back({std::move(tasks), group.retries});
    }
  }
  if (!moving.tasks.empty()) groups.push_back(std::move(moving));
  return groups;
}

std::vector<VerifiedGroup> rewrite_groups(std::vector<LiveGroup> groups, HeadFiles& head,
                                          const RewriteSettings& settings, const Events& events) {
  std::vector<VerifiedGroup> verified;
  const auto rewrite_one = [&](std::size_t i) {
    if (groups[i].failure) throw *std::move(groups[i].failure);
    RewriteInputs inputs{std::move(groups[i].tasks), std::move(groups[i].traits)};
    return rewrite_and_verify(inputs, head, settings, events);
  };
  settings.workers.map_in_order(groups.size(), rewrite_one, [&](std::size_t i, VerifiedGroup group) {
    events.progress("rewriting", i + 1, groups.size());
    verified.push_back(std::move(group));
  });
  return verified;
}

}  // namespace icekeel::maintain
