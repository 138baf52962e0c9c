#include "table/history/carry_marks.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "format/history.h"
#include "table/write/snapshot_change.h"

namespace icekeel::table {
namespace {

/// Returns the snapshot in which the writer of `mark` would find its latest mark.
std::optional<std::int64_t> found_by_writer(const TableMetadata& table, const Snapshot* head,
                                            const WriterMark& mark) {
  for (const WriterMark& other : latest_marks(table, head)) {
    if (other.is_of_same_writer(mark)) return other.snapshot_id;
  }
  return std::nullopt;
}

std::vector<CommitResult> carry_each(Table table, std::span<const WriterMark> marks, bool are_at_head,
                                     const Resources& resources) {
  std::vector<CommitResult> commits;
  for (const WriterMark& mark : marks) {
    const auto expected = are_at_head ? std::optional(mark.snapshot_id) : std::nullopt;
    bool has_writer_moved = false;
    SnapshotChange change{.operation = Operation::replace,
                          .summary = carrying_summary(mark, resources.clock())};
    change.find_conflict = [&](const Table& current, const Snapshot* head) -> std::optional<std::string> {
      has_writer_moved = found_by_writer(current.metadata, head, mark) != expected;
      return has_writer_moved ? std::optional<std::string>("the writer has committed again") : std::nullopt;
    };
    NewFiles files(table);
    CommitResult commit = commit_snapshot(table, change, files, resources);
    if (has_writer_moved) continue;
    table = commit.table;
    if (commits.emplace_back(std::move(commit)).outcome != CommitOutcome::committed) break;
  }
  return commits;
}

}  // namespace

std::vector<CommitResult> carry_marks(const Table& table, std::span<const WriterMark> marks,
                                      const Resources& resources) {
  return carry_each(table, marks, /*are_at_head=*/true, resources);
}

std::vector<CommitResult> carry_undone_marks(const TableMetadata& before, const Table& after,
                                             const Resources& resources) {
  const Snapshot* target = after.metadata.current_snapshot();
  const std::int64_t target_ms = find_property(target->summary, restored_time_key)
                                     .and_then(parse_integer)
                                     .value_or(target->timestamp_ms);
  std::vector<WriterMark> marks;
  for (const Snapshot* snapshot : ancestors(before, before.current_snapshot())) {
    for (WriterMark& mark : marks_of(*snapshot)) {
      const auto is_newer = [&](const WriterMark& other) { return other.is_of_same_writer(mark); };
      // The rollback undoes a later commit's rows, so that commit's mark must not be carried.
      if (mark.committed_ms <= target_ms && std::ranges::none_of(marks, is_newer))
        marks.push_back(std::move(mark));
    }
  }
  const std::vector<WriterMark> found = latest_marks(after.metadata, target);
  std::erase_if(marks, [&](const WriterMark& mark) {
    return std::ranges::any_of(found, [&](const WriterMark& other) { return other.is_of_same_writer(mark); });
  });
  return carry_each(after, marks, /*are_at_head=*/false, resources);
}

}  // namespace icekeel::table
