#include "maintain/compact/commit_groups.h"

#include <algorithm>
#include <set>

#include "format/history.h"
#include "table/upserts.h"

namespace icekeel::maintain {
namespace {

bool is_conflicted(const VerifiedGroup& group) {
  return !group.concurrent.conflict.empty();
}

void conflict_all(std::vector<VerifiedGroup>& groups, const std::string& conflict) {
  for (VerifiedGroup& group : groups) group.concurrent.conflict = conflict;
}

bool moves_rows(const VerifiedGroup& group) {
  return !group.outputs.empty() && std::ranges::any_of(group.inputs, [&](const table::ScanTask& input) {
    return input.data.spec_id != group.outputs.front().spec_id;
  });
}

/// The deletes that apply to some input, and to no file that is live after the commit.
std::vector<table::PlacedFile> obsolete_deletes(const HeadFiles& now,
                                                const std::vector<VerifiedGroup>& groups) {
  std::vector<bool> needed = now.needed_by_others;
  std::set<std::string_view> leaving;
  for (const VerifiedGroup& group : groups) {
    for (const table::ScanTask& input : group.inputs) leaving.insert(input.data.file.path);
    for (const table::PlacedFile& output : group.outputs) {
      // The outputs are uncommitted, so no existing position delete can reference them.
      const table::DeleteIndex::Applicable deletes = now.reader.planner.deletes_for(output);
      mark_deletes({.equality = deletes.equality, .global_equality = deletes.global_equality}, needed);
    }
  }
  std::vector<bool> applied(needed.size());
  for (const table::ScanTask& task : now.wanted)
    mark_deletes(task.deletes, leaving.contains(task.data.file.path) ? applied : needed);
  std::vector<table::PlacedFile> spent;
  for (std::uint32_t index = 0; index < needed.size(); ++index) {
    if (applied[index] && !needed[index]) spent.push_back(now.delete_file(index));
  }
  return spent;
}

}  // namespace

table::SnapshotChange change_of(const std::vector<VerifiedGroup>& groups) {
  table::SnapshotChange change{.operation = Operation::replace};
  rows::RowDigest decoded;
  std::int64_t rows = 0;
  std::int64_t copied_bytes = 0;
  for (const VerifiedGroup& group : groups) {
    for (const table::ScanTask& input : group.inputs) change.removed.push_back(input.data);
    for (const table::PlacedFile& output : group.outputs) rows += output.file.record_count;
    change.added.append_range(group.outputs);
    decoded += group.decoded;
    copied_bytes += group.copied_bytes;
  }
  change.summary = {{"icekeel.proof.rows", std::to_string(rows)},
                    {"icekeel.proof.decoded-rows", std::to_string(decoded.rows)},
                    {"icekeel.proof.digest", to_hex(decoded)},
                    {"icekeel.proof.copied-bytes", std::to_string(copied_bytes)}};
  return change;
}

struct GroupCommitter::LaterHead {
  LaterHead(table::Table current, std::int64_t head_id, const Resources& resources, const HeadFiles& earlier)
      : table(std::move(current)), files(table, *table.metadata.find_snapshot(head_id), resources, earlier) {}

  table::Table table;
  HeadFiles files;
};

GroupCommitter::GroupCommitter(const table::Table& table, HeadFiles& planned, const RepairContext& context)
    : table_(table), planned_(planned), context_(context), remapper_(table, planned, context.resources) {}

GroupCommitter::~GroupCommitter() = default;

const HeadFiles& GroupCommitter::latest() const {
  return later_ ? later_->files : planned_;
}

bool GroupCommitter::catch_up(const table::Table& current, const Snapshot* head,
                              std::vector<VerifiedGroup>& groups) {
  const std::int64_t planned_id = table_.head()->id;
  if (!descends_from(current.metadata, head, planned_id)) {
    conflict_all(groups, fmt::format("{} no longer descends from snapshot {}", table_.branch, planned_id));
    return false;
  }
  if (std::ranges::any_of(groups, moves_rows) && table::must_keep_specs(current, head)) {
    for (VerifiedGroup& group : groups) {
      if (moves_rows(group))
        group.concurrent.conflict = "the table is upserted, so its rows must keep their partition spec";
    }
    return false;
  }
  if (head->id == planned_id && !later_) return true;
  later_ = std::make_unique<LaterHead>(current, head->id, context_.resources, latest());
  remapper_.carry(later_->files, groups);
  return std::ranges::none_of(groups, is_conflicted);
}

table::DeleteChange GroupCommitter::deletes_of(const std::vector<VerifiedGroup>& groups) const {
  table::DeleteChange change{.removed = obsolete_deletes(latest(), groups)};
  std::int64_t rows = 0;
  for (const VerifiedGroup& group : groups) change.added.append_range(group.concurrent.deletes);
  for (const table::PlacedFile& added : change.added) rows += added.file.record_count;
  if (rows > 0) change.summary["icekeel.proof.carried-rows"] = std::to_string(rows);
  return change;
}

GroupOutcomes GroupCommitter::commit(std::vector<VerifiedGroup> groups, StepResult& result) {
  GroupOutcomes outcomes;
  while (!groups.empty()) {
    table::SnapshotChange change = change_of(groups);
    change.branch = table_.branch;
    change.find_conflict = [&](const table::Table& current, const Snapshot* head) {
      return catch_up(current, head, groups)
                 ? std::nullopt
                 : std::optional<std::string>("a file group conflicts with a concurrent commit");
    };
    change.deletes_now = [&] { return deletes_of(groups); };
    table::NewFiles manifests(table_);
    const table::CommitResult commit = table::commit_snapshot(table_, change, manifests, context_.resources);
    if (commit.outcome != table::CommitOutcome::rejected) {
      for (const VerifiedGroup& group : groups) group.files->keep_all();
    } else if (commit.table.metadata.format_version != table_.metadata.format_version) {
      conflict_all(groups, commit.reason);
    }
    const auto conflicted = std::ranges::stable_partition(groups, std::not_fn(is_conflicted));
    if (conflicted.empty()) {
      if (!record_commit(commit, result)) break;
      const table::DeleteChange deletes = deletes_of(groups);
      plan::Change& counts = *result.actual.delete_files;
      // Concurrent deletes are counted as present before the commit, so that the count afterwards is right.
      const auto at_head = static_cast<std::int64_t>(latest().reader.planner.delete_files());
      counts.before = std::max<std::int64_t>(at_head + counts.removed - counts.added, 0);
      counts.removed += std::ssize(deletes.removed);
      counts.added += std::ssize(deletes.added);
      outcomes.committed = std::move(groups);
      break;
    }
    std::ranges::move(conflicted, std::back_inserter(outcomes.conflicted));
    groups.erase(conflicted.begin(), conflicted.end());
  }
  return outcomes;
}

}  // namespace icekeel::maintain
