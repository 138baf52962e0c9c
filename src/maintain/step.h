#pragma once

// What every repair is given, and what it gives back.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json/box.h"
#include "maintain/storage/removal/lease.h"
#include "plan/plan.h"
#include "rows/scan.h"
#include "table/write/commit.h"

namespace icekeel::maintain {

/// How a step or a change ended. Of two, the later one here is the worse.
enum class StepStatus : std::uint8_t { planned, done, skipped, conflict, failed, unknown };

/// "done", "conflict".
std::string_view to_string(StepStatus status);
StepStatus status_of(table::CommitOutcome outcome);

struct StepResult {
  StepStatus status = StepStatus::done;
  /// What happened, in the terms of the forecast. With partial progress it can be something whatever the
  /// status.
  plan::Forecast actual;
  std::int64_t objects_quarantined = 0;
  /// Why it was skipped, or did not end well.
  std::string reason;
  std::optional<Error> failure;
  /// For people: what went stale, when the space comes free.
  std::vector<std::string> notes;
  /// The snapshots that it added, or may have added.
  std::vector<std::int64_t> snapshot_ids;
  /// More keys for the step's JSON, such as its proof or the id of its quarantine record.
  JsonBox details = JsonBox::empty_object();
};

/// Where files go when they leave a table's storage.
struct QuarantineOptions {
  /// Otherwise they are deleted at once.
  bool is_enabled = true;
  /// Empty means that expired files wait in place, and orphans in `_quarantine/` under the table.
  std::string location;
  std::int64_t keep_ms = 3 * day_ms;
};

struct RepairContext {
  Resources resources;
  QuarantineOptions quarantine;
  /// No new work starts after this. What is finished is still committed.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// What workers have already rewritten of the plan's compactions. Null if there were no workers.
  const std::vector<Json>* task_results = nullptr;
  /// The search for orphans also takes files that no Iceberg writer would have made.
  bool takes_foreign_files = false;
  std::int64_t lease_ms = default_lease_ms;
  /// The table's. The executor takes it for each step that deletes, unless its caller holds it.
  const Lease* lease = nullptr;

  bool is_out_of_time() const { return deadline && std::chrono::steady_clock::now() >= *deadline; }
};

// One for each Action. `table` is freshly loaded, writable, and has the step's UUID, but may have moved on
// since the step was planned: each reads the manifests again, and skips what has gone stale. One that throws
// has changed nothing. The last two need the lease, and a table whose files are its alone.
StepResult run_compact(const plan::Step& step, const table::Table& table, const RepairContext& context);
StepResult run_compact_deletes(const plan::Step& step, const table::Table& table,
                               const RepairContext& context);
StepResult run_compact_manifests(const plan::Step& step, const table::Table& table,
                                 const RepairContext& context);
StepResult run_expire(const plan::Step& step, const table::Table& table, const RepairContext& context);
StepResult run_orphans(const plan::Step& step, const table::Table& table, const RepairContext& context);

/// For a commit that was rejected, or whose outcome is unknown: sets the status and the reason. For any,
/// notes the snapshot. True if it was committed.
bool record_commit(const table::CommitResult& commit, StepResult& result);

}  // namespace icekeel::maintain
