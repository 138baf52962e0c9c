#include "verify/changes/change_range.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "edit/publish.h"
#include "format/history.h"

namespace icekeel::verify {
namespace {

bool is_first_commit(const Snapshot& snapshot) {
  return !snapshot.parent_id && !snapshot.summary.contains(expired_parent_key) &&
         (snapshot.sequence_number == 1 || edit::could_be_first(snapshot));
}

[[noreturn]] void refuse_range(const TableMetadata& table, const Snapshot& since,
                               std::span<const Snapshot* const> history) {
  const bool is_older = !history.empty() && !is_first_commit(*history.back()) &&
                        std::pair(since.sequence_number, since.timestamp_ms) <
                            std::pair(history.back()->sequence_number, history.back()->timestamp_ms);
  const std::string cause =
      is_older ? fmt::format("the history between snapshot {} and snapshot {} has expired", since.id,
                             history.back()->id)
      : !history.empty() && descends_from(table, &since, history.front()->id)
          ? fmt::format("snapshot {} comes after the end of the range, as it does after a rollback", since.id)
          : fmt::format(
                "snapshot {} is not in this history: it was undone by a rollback, or is on another branch",
                since.id);
  throw Error(ErrorKind::not_found, cause + ", so no change is given",
              fmt::format("`icekeel diff TABLE {} main --rows` still compares the two states.", since.id));
}

}  // namespace

const Snapshot* resolve_since(const TableMetadata& table, const std::string& ref) {
  const auto time_ms = table.refs.contains(ref) ? std::nullopt : parse_ref_time(ref);
  if (!time_ms || snapshot_id_as_of(table, *time_ms)) return resolve_ref(table, ref);
  const std::vector<const Snapshot*> history = ancestors(table, table.current_snapshot());
  if (history.empty() || (is_first_commit(*history.back()) && *time_ms < history.back()->timestamp_ms))
    return nullptr;
  throw Error(ErrorKind::not_found, "the history of that time has expired, so no change is given",
              fmt::format("The oldest snapshot that is left is {}.", history.back()->id));
}

ChangeRange find_change_range(const TableMetadata& table, const Snapshot* since, const Snapshot* until,
                              bool may_copy) {
  const std::vector<const Snapshot*> history = ancestors(table, until);
  const auto start = std::ranges::find(history, since);
  if (since != nullptr && start == history.end()) refuse_range(table, *since, history);
  ChangeRange range{since, until};
  range.starts_with_copy = since == nullptr && !history.empty() && !is_first_commit(*history.back());
  if (range.starts_with_copy && !may_copy) {
    throw Error(
        ErrorKind::not_found,
        fmt::format("the history before snapshot {} has expired, so no change is given", history.back()->id),
        fmt::format("Pass --since {}; or --net, for all of the table's rows.", history.back()->id));
  }
  for (const Snapshot* snapshot : std::ranges::subrange(history.begin(), start) | std::views::reverse) {
    if (snapshot->operation != Operation::replace || (since == nullptr && snapshot == history.back()))
      range.commits.push_back(snapshot);
  }
  return range;
}

}  // namespace icekeel::verify
