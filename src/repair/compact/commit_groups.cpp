#include "repair/compact/commit_groups.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "format/history.h"
#include "table/write/snapshot_change.h"

namespace icekeel {
namespace {

std::set<DeleteId> ids_of(const HeadFiles& head, std::initializer_list<DeleteIndex::Deletes> lists) {
  std::set<DeleteId> ids;
  for (const DeleteIndex::Deletes list : lists) {
    for (const std::uint32_t index : list) ids.insert(delete_id(head.delete_file(index)));
  }
  return ids;
}

std::set<DeleteId> equality_ids(const HeadFiles& head, const DeleteIndex::Applicable& deletes) {
  return ids_of(head, {deletes.equality, deletes.global_equality});
}

struct Verdict {
  /// By group; empty for one that can be committed.
  std::vector<std::string> conflicts;
  std::vector<PlacedFile> spent_deletes;
};

/// Compares the table as it was planned on with the table at some head.
class Judge {
 public:
  Judge(const Table& table, HeadFiles& planned, const RowResources& resources)
      : table_(table), planned_(planned), resources_(resources) {}

  Verdict judge(const Table& current, const Snapshot* head, const std::vector<ProvedGroup>& groups) const {
    const std::int64_t planned_id = table_.metadata.current_snapshot_id.value();
    if (!descends_from(current.metadata, head, planned_id)) {
      return {
          std::vector(groups.size(), fmt::format("main no longer descends from snapshot {}", planned_id))};
    }
    std::optional<HeadFiles> moved_on;
    if (head->id != planned_id) {
      moved_on.emplace(current, head, resources_,
                       [&](const ScanTask& task) { return planned_.find(task.data.file.path) != nullptr; });
    }
    HeadFiles& now = moved_on ? *moved_on : planned_;
    Verdict verdict;
    for (const ProvedGroup& group : groups)
      verdict.conflicts.push_back(moved_on ? find_conflict(group, now) : "");
    verdict.spent_deletes = spent_deletes(now, groups, verdict.conflicts);
    return verdict;
  }

 private:
  std::string find_conflict(const ProvedGroup& group, HeadFiles& now) const {
    for (const ScanTask& before : group.inputs) {
      const std::string& path = before.data.file.path;
      const ScanTask* after = now.find(path);
      if (after == nullptr || after->data.sequence_number != before.data.sequence_number) {
        return fmt::format("another writer removed or rewrote {}", path);
      }
      // The first commit after an upgrade gives every row an id, which the outputs lack.
      if (after->data.file.first_row_id != before.data.file.first_row_id)
        return fmt::format("another writer gave row ids to {}", path);
      const bool has_same_files = ids_of(planned_, {before.deletes.targeted, before.deletes.positional}) ==
                                  ids_of(now, {after->deletes.targeted, after->deletes.positional});
      if (!has_same_files &&
          planned_.reader.deletes.positions_for(before) != now.reader.deletes.positions_for(*after)) {
        return fmt::format("another writer deleted rows of {}", path);
      }
      if (!equality_deletes_carry_over(before, *after, group, now)) {
        return fmt::format("another writer added equality deletes that would not follow the rows of {}",
                           path);
      }
    }
    return {};
  }

  /// Those that are new must apply to every output just as they do to the input, and find their columns
  /// there.
  bool equality_deletes_carry_over(const ScanTask& before, const ScanTask& after, const ProvedGroup& group,
                                   const HeadFiles& now) const {
    const std::set<DeleteId> applied = equality_ids(planned_, before.deletes);
    std::set<DeleteId> added;
    for (const DeleteIndex::Deletes list : {after.deletes.equality, after.deletes.global_equality}) {
      for (const std::uint32_t index : list) {
        const PlacedFile& deletes = now.delete_file(index);
        if (applied.contains(delete_id(deletes))) continue;
        added.insert(delete_id(deletes));
        for (const int id : deletes.file.details.equality_ids.value_or(std::vector<int>())) {
          if (!find_column(table_.metadata.current_schema(), id)) return false;
        }
      }
    }
    return std::ranges::all_of(group.outputs, [&](const PlacedFile& output) {
      return equality_ids(now, now.reader.planner.deletes_for(output)) == added;
    });
  }

  static std::vector<PlacedFile> spent_deletes(const HeadFiles& now, const std::vector<ProvedGroup>& groups,
                                               const std::vector<std::string>& conflicts) {
    std::vector<bool> needed = now.needed_by_others;
    std::set<std::string_view> leaving;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (!conflicts[i].empty()) continue;
      for (const ScanTask& input : groups[i].inputs) leaving.insert(input.data.file.path);
      for (const PlacedFile& output : groups[i].outputs) {
        // No position delete can name a file that nobody has seen yet.
        const DeleteIndex::Applicable deletes = now.reader.planner.deletes_for(output);
        mark_deletes({.equality = deletes.equality, .global_equality = deletes.global_equality}, needed);
      }
    }
    std::vector<bool> applied(needed.size());
    for (const ScanTask& task : now.wanted)
      mark_deletes(task.deletes, leaving.contains(task.data.file.path) ? applied : needed);
    std::vector<PlacedFile> spent;
    for (std::uint32_t index = 0; index < needed.size(); ++index) {
      if (applied[index] && !needed[index]) spent.push_back(now.delete_file(index));
    }
    return spent;
  }

  const Table& table_;
  HeadFiles& planned_;
  const RowResources& resources_;
};

SnapshotChange change_of(const std::vector<ProvedGroup>& groups,
                         const std::vector<PlacedFile>& spent_deletes) {
  SnapshotChange change{.operation = Operation::replace, .removed = spent_deletes};
  RowDigest decoded;
  std::int64_t rows = 0;
  std::int64_t copied_bytes = 0;
  for (const ProvedGroup& group : groups) {
    for (const ScanTask& input : group.inputs) change.removed.push_back(input.data);
    change.added.append_range(group.outputs);
    decoded += group.decoded;
    rows += group.rows;
    copied_bytes += group.copied_bytes;
  }
  change.summary = {{"icekeel.proof.rows", std::to_string(rows)},
                    {"icekeel.proof.decoded-rows", std::to_string(decoded.rows)},
                    {"icekeel.proof.digest", to_hex(decoded)},
                    {"icekeel.proof.copied-bytes", std::to_string(copied_bytes)}};
  return change;
}

void drop_conflicts(std::vector<ProvedGroup>& groups, const std::vector<std::string>& conflicts,
                    StepResult& result) {
  std::vector<ProvedGroup> kept;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (conflicts[i].empty()) {
      kept.push_back(std::move(groups[i]));
      continue;
    }
    if (result.status == StepStatus::done)
      std::tie(result.status, result.reason) = std::pair(StepStatus::conflict, conflicts[i]);
    result.notes.push_back(
        fmt::format("Left {} alone: {}.", counted(std::ssize(groups[i].inputs), "file"), conflicts[i]));
  }
  groups = std::move(kept);
}

}  // namespace

std::vector<ProvedGroup> commit_groups(const Table& table, HeadFiles& planned,
                                       std::vector<ProvedGroup> groups, const RepairContext& context,
                                       StepResult& result) {
  constexpr int most_rounds = 10;
  const Judge judge(table, planned, context.resources);
  for (int round = 1;; ++round) {
    const Table current = reload(table);
    const Verdict verdict = judge.judge(current, current.metadata.current_snapshot(), groups);
    drop_conflicts(groups, verdict.conflicts, result);
    if (groups.empty()) return {};

    // The commit loop cannot alter a change, so a head that calls for another ends the round.
    bool is_outdated = false;
    SnapshotChange change = change_of(groups, verdict.spent_deletes);
    change.find_conflict = [&](const Table& latest, const Snapshot* head) -> std::optional<std::string> {
      if (head != nullptr && head->id == current.metadata.current_snapshot_id) return std::nullopt;
      const Verdict later = judge.judge(latest, head, groups);
      const auto ids = [](const Verdict& of) {
        return std::set(std::from_range, std::views::transform(of.spent_deletes, delete_id));
      };
      is_outdated = !std::ranges::all_of(later.conflicts, &std::string::empty) || ids(later) != ids(verdict);
      return is_outdated ? std::optional("other writers keep changing the same files") : std::nullopt;
    };
    NewFiles manifests(table);
    const CommitResult commit = commit_snapshot(table, change, manifests, context.commit);
    if (commit.outcome == CommitOutcome::rejected && is_outdated && round < most_rounds) continue;
    if (commit.outcome != CommitOutcome::rejected) {
      for (const ProvedGroup& group : groups) group.files->keep_all();
    }
    if (!record_commit(commit, result)) return {};
    result.actual.delete_files->removed += std::ssize(verdict.spent_deletes);
    return groups;
  }
}

}  // namespace icekeel
