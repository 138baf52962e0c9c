#include "engine/changes/entry_repair.h"

#include "base/cancellation.h"
#include "verify/check/repair.h"

namespace icekeel::engine {

EntryRepairResult remove_broken_entries(const Engine& engine, const verify::CheckReport& report,
                                        bool allows_undelete, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const verify::EntryRepair repair = verify::plan_entry_repair(report, allows_undelete);
  const table::Table& table = *report.table;
  table::check_writable(table);
  if (repair.deletes_left > 0) {
    engine.events().warn(fmt::format(
        "left in the table: {}. Removing one brings deleted rows back. Restore it, roll back, or pass "
        "--allow-undelete",
        counted(repair.deletes_left, "damaged delete file")));
  }
  ChangeSummary summary{.table = table.name,
                        .action = "check",
                        .effects = describe(repair),
                        .details = {{"tables", Json::array({to_json(report)})}}};
  if (summary.effects.empty()) return {finished(summary), !report.passes()};
  summary.undo = command_line(
      engine.invocation(),
      {"rollback", table.name.text, "--to", *table.metadata.id_text(table.metadata.current_snapshot_id)});
  summary.is_destructive = true;
  if (!may_proceed(engine, summary, approve)) return {{summary}};

  const table::CommitResult commit = verify::commit_entry_repair(table, repair, engine.resources());
  EntryRepairResult result{committed(engine, summary, commit)};
  if (commit.outcome != table::CommitOutcome::committed) return result;
  try {
    result.has_problems_left =
        !verify::check_table(commit.table, report.is_deep, engine.resources()).passes();
  } catch (Error& error) {
    error.add_context("the repair is committed; checking again");
    result.change.failures.push_back(error);
  }
  if (result.has_problems_left)
    engine.events().warn("other problems remain; run the check again to see them");
  return result;
}

}  // namespace icekeel::engine
