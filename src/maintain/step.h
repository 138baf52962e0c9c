#pragma once

// The inputs and results that all maintenance steps share.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/invocation.h"
#include "base/json/box.h"
#include "maintain/storage/removal/lease.h"
#include "plan/plan.h"
#include "rows/scan.h"
#include "table/write/commit.h"

namespace icekeel::maintain {

class ListedFiles;

/// How a step or a change ended. The values are ordered from best to worst.
enum class StepStatus : std::uint8_t { planned, done, skipped, conflict, failed, unknown };

/// "done", "conflict".
std::string_view to_string(StepStatus status);
StepStatus status_of(table::CommitOutcome outcome);

/// What one step did.
struct StepResult {
  StepStatus status = StepStatus::done;
  /// The actual effects, in the form of the forecast. With partial progress, even a failed step can have
  /// some.
  plan::Forecast actual;
  std::int64_t objects_quarantined = 0;
  /// Why the step was skipped or did not succeed.
  std::string reason;
  std::optional<Error> failure;
  /// The step failed by refusing to start, so the table's later steps may still run.
  bool is_refusal = false;
  /// Notes for the user, such as which files went stale, or when the space is freed.
  std::vector<std::string> notes;
  /// The snapshots that the step added, or may have added.
  std::vector<std::int64_t> snapshot_ids;
  /// More keys for the step's JSON, such as `proof` or the id of its quarantine record.
  JsonBox details = JsonBox::empty_object();
};

/// Whether removed files are quarantined, where, and for how long.
struct QuarantineOptions {
  /// If false, files are deleted at once.
  bool is_enabled = true;
  /// Empty means that expired files wait in place, and orphans in `_quarantine/` under the table.
  std::string location;
  std::int64_t keep_ms = 3 * day_ms;
};

/// The resources and run-time options that every step is given.
struct RepairContext {
  Resources resources;
  QuarantineOptions quarantine;
  /// No new work starts after this. What is finished is still committed.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// The file groups that workers have already rewritten. Null if there were no workers.
  const std::vector<Json>* task_results = nullptr;
  /// Orphan removal also removes files that no Iceberg writer would have made.
  bool removes_foreign_files = false;
  /// The candidates for orphan removal. If null, the folders are listed.
  const ListedFiles* listed_files = nullptr;
  /// The instant from which the ages of orphans count. By default it is the time of each scan.
  std::optional<std::int64_t> orphans_as_of_ms;
  std::int64_t lease_ms = default_lease_ms;
  /// The table's lease. The executor acquires it for each step that deletes, unless its caller already holds
  /// it.
  const Lease* lease = nullptr;
  /// For the commands that a step's notes suggest.
  Invocation invocation;

  bool is_out_of_time() const { return deadline && std::chrono::steady_clock::now() >= *deadline; }
};

// One function for each `Action`. `table` is freshly loaded, writable, and has the step's UUID, but may have
// changed since the step was planned, so each function reads the manifests again and skips stale work. A
// function that throws has changed nothing. The last two need the lease, and a table that shares its files
// with no other.
StepResult run_expire_rows(const plan::Step& step, const table::Table& table, const RepairContext& context);
StepResult run_compact(const plan::Step& step, const table::Table& table, const RepairContext& context);
StepResult run_compact_deletes(const plan::Step& step, const table::Table& table,
                               const RepairContext& context);
StepResult run_compact_manifests(const plan::Step& step, const table::Table& table,
                                 const RepairContext& context);
StepResult run_analyze(const plan::Step& step, const table::Table& table, const RepairContext& context);
StepResult run_expire(const plan::Step& step, const table::Table& table, const RepairContext& context);
StepResult run_orphans(const plan::Step& step, const table::Table& table, const RepairContext& context);

/// Records a commit's snapshot in `result`. If the commit was rejected, or its outcome is unknown, also sets
/// the status and the reason. Returns true if it was committed.
bool record_commit(const table::CommitResult& commit, StepResult& result);

}  // namespace icekeel::maintain
