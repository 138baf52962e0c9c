#include "maintain/executor.h"

#include <array>
#include <chrono>
#include <map>
#include <utility>

#include "base/cancellation.h"
#include "maintain/statistics/analyze.h"
#include "maintain/storage/reachability/reachable_files.h"
#include "maintain/storage/removal/refusal.h"
#include "maintain/storage/removal/removal.h"
#include "maintain/storage/unused_metadata.h"
#include "plan/quarantine_step.h"
#include "table/activity.h"

namespace icekeel::maintain {
namespace {

StepResult skipped(std::string reason) {
  return {.status = StepStatus::skipped, .reason = std::move(reason)};
}

StepResult run_quarantine_step(const table::Table& table, const RepairContext& context) {
  StepResult result;
  add_removal(process_quarantine(table, context), result);
  return result;
}

StepResult run_action(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  switch (step.action) {
    case policy::Action::expire_rows: return run_expire_rows(step, table, context);
    case policy::Action::analyze: return run_analyze(step, table, context);
    case policy::Action::compact: return run_compact(step, table, context);
    case policy::Action::compact_deletes: return run_compact_deletes(step, table, context);
    case policy::Action::compact_manifests: return run_compact_manifests(step, table, context);
    case policy::Action::expire: {
      StepResult result = plan::is_quarantine_step(step) ? run_quarantine_step(table, context)
                                                         : run_expire(step, table, context);
      if (step.cleans_metadata && result.status <= StepStatus::skipped)
        clean_expired_metadata(table, context.resources, result);
      return result;
    }
    case policy::Action::orphans: return run_orphans(step, table, context);
  }
  std::unreachable();
}

/// Runs a step that deletes files, under the table's lease.
StepResult run_under_lease(const plan::Step& step, const table::Table& loaded, RepairContext context) {
  const auto lease = context.lease == nullptr ? Lease::take(loaded, context.lease_ms) : nullptr;
  if (lease) context.lease = lease.get();
  if (context.lease == nullptr)
    return {.status = StepStatus::conflict, .reason = std::string(lease_is_taken)};
  const table::Table table = reload_same(loaded);
  if (const auto refusal = find_removal_refusal(table, step.shares_folder)) return skipped(refusal->reason);
  // The check for tables that share the folder was made for the old location.
  if (step.action == policy::Action::orphans && table.metadata.location != step.location)
    return skipped("the table's location has changed since the plan was made");
  return run_action(step, table, context);
}

void keep_step_statistics(const table::Table& before, std::int64_t snapshot_id, const Resources& resources) {
  if (!has_own_statistics(before.metadata, before.head())) return;
  try {
    const table::Table table = table::reload(before);
    if (const Snapshot* snapshot = table.metadata.find_snapshot(snapshot_id))
      keep_statistics(before.metadata, before.head(), table, *snapshot, resources);
  } catch (const Error& error) {
    resources.events.trace(
        error.what());  // The step is done, and the next one reports a table that cannot be loaded.
  }
}

StepResult run_step(const plan::Step& step, const Execution& execution) {
  if (is_cancelled()) return skipped(cancellation().what());
  if (execution.context.is_out_of_time()) return skipped("--max-duration has passed");
  try {
    table::Table table = execution.load(step);
    table.branch = step.branch;
    check_same_table(step, table);
    table::check_writable(table);
    StepResult result = step.action >= policy::Action::expire
                            ? run_under_lease(step, table, execution.context)
                            : run_action(step, table, execution.context);
    if (result.status == StepStatus::done && !result.snapshot_ids.empty())
      keep_step_statistics(table, result.snapshot_ids.back(), execution.context.resources);
    return result;
  } catch (const std::exception&) {
    Error error = current_error();
    return {.status = StepStatus::failed, .reason = error.what(), .failure = std::move(error)};
  }
}

/// One table may be in a plan under two names.
std::string identity_of(const plan::Step& step) {
  return step.table_uuid.value_or("") + step.location;
}

}  // namespace

std::string_view to_string(StepStatus status) {
  constexpr std::array<std::string_view, 6> names = {"planned",  "done",   "skipped",
                                                     "conflict", "failed", "unknown"};
  return names.at(std::to_underlying(status));
}

StepStatus status_of(table::CommitOutcome outcome) {
  if (outcome == table::CommitOutcome::committed) return StepStatus::done;
  return outcome == table::CommitOutcome::rejected ? StepStatus::conflict : StepStatus::unknown;
}

void check_same_table(const plan::Step& step, const table::Table& table) {
  const TableMetadata& metadata = table.metadata;
  // A version 1 table may have no UUID, and only its location then identifies it.
  if (step.table_uuid ? step.table_uuid == metadata.uuid : step.location == metadata.location) return;
  throw Error(ErrorKind::not_found,
              fmt::format("another table now has this name: the plan is for {}, and this is {}",
                          step.table_uuid.value_or(step.location), metadata.uuid.value_or(metadata.location)),
              "Check the catalog, or make a new plan.");
}

void execute(const plan::Plan& plan, const Execution& execution) {
  using Clock = std::chrono::steady_clock;
  std::map<std::string, std::string> halted;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const plan::Step& step = plan.steps[i];
    const auto start = Clock::now();
    const auto halt = halted.find(identity_of(step));
    table::ActivityScope observed({"repair", &step.table, to_string(step.action)});
    StepOutcome outcome{halt == halted.end() ? run_step(step, execution) : skipped(halt->second)};
    observed.outcome = to_string(outcome.result.status);
    outcome.duration_ms = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start).count();
    outcome.uses_quarantine = execution.context.quarantine.is_enabled;
    if (outcome.result.status == StepStatus::failed && !outcome.result.is_refusal)
      halted[identity_of(step)] = fmt::format("{} failed", to_string(step.action));
    if (outcome.result.status == StepStatus::unknown)
      halted[identity_of(step)] = fmt::format("the outcome of {} is unknown", to_string(step.action));
    execution.on_end(i, outcome);
  }
}

}  // namespace icekeel::maintain
