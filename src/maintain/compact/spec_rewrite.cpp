#include "maintain/compact/spec_rewrite.h"

#include <algorithm>

#include "base/text.h"
#include "maintain/compact/commit_groups.h"
#include "maintain/compact/split_groups.h"
#include "maintain/sink_signs.h"

namespace icekeel::maintain {
namespace {

table::Table with_alterations(table::Table table, const edit::AlterPlan& plan) {
  edit::apply_alterations(table.metadata, plan);
  return table;
}

/// The step that a compaction with the table's own settings would have.
plan::Step step_for(const TableMetadata& metadata) {
  std::vector<policy::BadProperty> ignored;
  plan::Step step{.thresholds = policy::resolve_thresholds(metadata.properties, {}, ignored)};
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  if (order != nullptr && !order->fields.empty() && can_sort_by(*order, metadata.current_schema()))
    step.compact.strategy = policy::Strategy::sort;
  if (const auto layout = table::find_layout(metadata); layout && !layout->cuts.empty())
    step.compact = {.strategy = policy::Strategy::layout, .layout_id = layout->id()};
  return step;
}

/// Neighbouring partitions stay together, since their rows are likely to share new ones.
std::vector<LiveGroup> groups_by_partition(std::vector<table::ScanTask> tasks, std::int64_t max_group_bytes) {
  std::ranges::stable_sort(tasks, [](const table::ScanTask& a, const table::ScanTask& b) {
    if (a.data.spec_id != b.data.spec_id) return a.data.spec_id < b.data.spec_id;
    return std::is_lt(compare_keys(a.data.file.partition, b.data.file.partition));
  });
  std::vector<LiveGroup> groups;
  std::int64_t filled = 0;
  for (table::ScanTask& task : tasks) {
    if (groups.empty() || filled + task.data.file.size_bytes > max_group_bytes) {
      groups.emplace_back();
      filled = 0;
    }
    filled += task.data.file.size_bytes;
    groups.back().tasks.push_back(std::move(task));
  }
  return groups;
}

}  // namespace

SpecRewrite::SpecRewrite(const table::Table& table, edit::AlterPlan plan, const Resources& resources)
    : table_(table),
      plan_(std::move(plan)),
      resources_(resources),
      altered_(with_alterations(table, plan_)),
      last_upsert_(table::find_last_upsert(table, table.metadata.current_snapshot())),
      head_(altered_, altered_.metadata.current_snapshot(), resources,
            [this](const table::ScanTask& task) { return task.data.spec_id != spec().id; }) {
  if (const auto branch = find_upserted_branch(table)) {
    throw Error(ErrorKind::usage,
                fmt::format("the branch '{}' is upserted, and only the files of main are rewritten", *branch),
                "Publish that branch or drop it first, with `icekeel ref`.");
  }
  if (!last_upsert_) return;
  check_partitioned_by_key();
  check_sink_is_stopped(table);
}

/// An upsert deletes its key only in the new row's partition, so a row must not be able to change partition.
void SpecRewrite::check_partitioned_by_key() const {
  std::set<int> key(std::from_range, altered_.metadata.current_schema().identifier_field_ids);
  for (std::uint32_t index = 0; index < head_.reader.planner.delete_files(); ++index)
    key.insert_range(head_.delete_file(index).file.details.equality_ids.value_or(std::vector<int>()));
  for (const PartitionField& field : spec().fields) {
    if (key.empty() || field.transform.kind == TransformKind::always_null ||
        key.contains(field.source_ids.at(0)) ||
        std::ranges::contains(table_.metadata.default_spec().fields, field.source_ids,
                              &PartitionField::source_ids))
      continue;
    throw Error(ErrorKind::usage,
                fmt::format("{} is not part of the key, so an upsert that changes it would duplicate the row",
                            join(field.source_path, ".")),
                "Partition by key columns. If this column never changes, add it to the key with "
                "--identifier, and in the sink.");
  }
}

void SpecRewrite::check_sink_is_stopped(const table::Table& table) const {
  const auto file = last_upsert_ ? find_uncommitted_checkpoint(table) : std::nullopt;
  if (!file) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("the sink is not stopped: {} belongs to a checkpoint that the sink has not committed yet",
                  *file),
      "Let the job commit the checkpoint, then stop the job with a savepoint. If the job's state is "
      "permanently lost, delete that file.");
}

table::Tally SpecRewrite::files() const {
  table::Tally files;
  for (const table::ScanTask& task : head_.wanted)
    files += {1, task.data.file.size_bytes, std::max<std::int64_t>(task.data.file.record_count, 0)};
  return files;
}

std::optional<std::string> SpecRewrite::find_conflict(const table::Table& current) const {
  const TableMetadata& base = table_.metadata;
  if (current.metadata.current_snapshot_id != base.current_snapshot_id)
    return last_upsert_ ? "another writer committed concurrently, so the sink may not be stopped"
                        : "another writer committed concurrently";
  if (const auto branch = find_upserted_branch(current))
    return fmt::format("a sink upserted into '{}' concurrently", *branch);
  check_sink_is_stopped(current);
  // The new files refer to the new spec by its id, which another writer's new spec would have used.
  if (current.metadata.specs.size() != base.specs.size()) return "another writer changed the partitioning";
  return find_unmet({.last_assigned_field_id = base.last_column_id,
                     .current_schema_id = base.current_schema_id,
                     .default_spec_id = base.default_spec_id,
                     .default_sort_order_id = base.default_sort_order_id},
                    current.metadata);
}

std::vector<TableUpdate> SpecRewrite::updates(std::int64_t sequence_number) const {
  std::vector<TableUpdate> all = plan_.updates;
  // The sink starts again under the new spec, whatever its last deletes were under.
  if (last_upsert_ && (last_upsert_->spec_id != spec().id || !head_.wanted.empty()))
    all.emplace_back(SetProperties{table::upsert_record({spec().id, sequence_number})});
  return all;
}

table::CommitResult SpecRewrite::commit() {
  if (head_.wanted.empty()) {
    const auto propose = [&](const table::Table& current, std::int64_t /*now_ms*/) {
      return table::Proposal{updates(highest_sequence_number(current.metadata)), find_conflict(current)};
    };
    return table::commit_updates(table_, propose, resources_);
  }
  FittedSettings fitted(step_for(altered_.metadata), altered_, head_, resources_);
  RewriteSettings& settings = fitted.settings;
  settings.keeps_specs = false;
  SplitGroups split =
      split_groups(groups_by_partition(head_.wanted, settings.thresholds.max_group_bytes), settings);
  if (split.unmapped) throw *std::move(split.unmapped);
  const std::vector<VerifiedGroup> groups =
      rewrite_groups(std::move(split.groups), head_, settings, resources_.events);

  table::SnapshotChange change = change_of(groups);
  change.adds_spec = true;
  for (std::uint32_t index = 0; index < head_.needed_by_others.size(); ++index) {
    if (!head_.needed_by_others[index]) change.removed.push_back(head_.delete_file(index));
  }
  change.find_conflict = [&](const table::Table& current, const Snapshot* /*head*/) {
    return find_conflict(current);
  };
  change.updates_with = [&](const Snapshot& snapshot) { return updates(snapshot.sequence_number); };
  table::NewFiles manifests(altered_);
  table::CommitResult result = table::commit_snapshot(altered_, change, manifests, resources_);
  if (result.outcome != table::CommitOutcome::rejected) {
    for (const VerifiedGroup& group : groups) group.files->keep_all();
  }
  return result;
}

}  // namespace icekeel::maintain
