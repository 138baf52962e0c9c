#include "engine/changes/commit_list.h"

#include "analysis/writers.h"
#include "base/calendar.h"
#include "base/units.h"

namespace icekeel::engine {
namespace {

/// The rows that the commit added, and those that it removed or wrote deletes for.
std::pair<std::int64_t, std::int64_t> rows_by_summary(const Snapshot& snapshot) {
  if (snapshot.operation == Operation::replace) return {};
  const auto count = [&](std::string_view key) { return snapshot.summary_count(key).value_or(0); };
  // A new vector repeats the positions of the one that it replaces.
  const std::int64_t positions = count("added-position-deletes") - count("removed-position-deletes");
  return {count("added-records"),
          std::max<std::int64_t>(count("deleted-records") + positions + count("added-equality-deletes"), 0)};
}

}  // namespace

std::string describe_commit(const Snapshot& snapshot) {
  const auto [added, removed] = rows_by_summary(snapshot);
  const std::string rows =
      snapshot.operation == Operation::replace ? "no row changed"
      : removed == 0                           ? counted(added, "row") + " added"
      : added == 0 ? counted(removed, "row") + " removed"
                   : fmt::format("{} written and {} removed", counted(added, "row"), format_count(removed));
  return fmt::format("snapshot {} ({} by {} at {}: {})", snapshot.id, to_string(snapshot.operation),
                     describe(analysis::identify_writer(snapshot)), format_minute(snapshot.timestamp_ms),
                     rows);
}

Json commit_json(const Snapshot& snapshot) {
  const analysis::Writer writer = analysis::identify_writer(snapshot);
  const auto [added, removed] = rows_by_summary(snapshot);
  return {{"snapshot_id", std::to_string(snapshot.id)},
          {"committed_at", instant_json(snapshot.timestamp_ms)},
          {"operation", to_string(snapshot.operation)},
          {"engine", writer.engine},
          {"job", job_json(writer)},
          {"rows_added", added},
          {"rows_removed", removed}};
}

}  // namespace icekeel::engine
