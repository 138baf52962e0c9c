#include "engine/changes/change.h"

#include "base/cancellation.h"
#include "maintain/statistics/analyze.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

Error commit_failure(const Engine& engine, const ChangeSummary& change, const table::CommitResult& result) {
  if (result.outcome == table::CommitOutcome::rejected)
    return {ErrorKind::io, "not committed: " + result.reason,
            "Nothing changed. It is safe to run this again."};
  const std::string look = command_line(
      engine.invocation(), {"inspect", change.table.text, result.snapshot_id ? "snapshots" : "metadata-log"});
  return {ErrorKind::io, "the commit may or may not have been made: " + result.reason,
          fmt::format("No file was deleted. Before running this again, look for {} with: {}",
                      result.snapshot_id ? fmt::format("snapshot {}", *result.snapshot_id) : "it", look)};
}

}  // namespace

table::Table load_table_to_change(const Engine& engine, const std::string& argument) {
  table::Table table =
      table::load_table(table::select_named_table(engine.access(), argument), engine.access());
  table::check_writable(table);
  return table;
}

bool may_proceed(const Engine& engine, const ChangeSummary& summary, const Approver& approve) {
  if (engine.is_dry_run() || !approve(summary)) return false;
  check_cancelled();
  return true;
}

ChangeResult finished(ChangeSummary summary) {
  const maintain::StepStatus status =
      summary.effects.empty() ? maintain::StepStatus::skipped : maintain::StepStatus::done;
  return {std::move(summary), status};
}

ChangeResult committed(const Engine& engine, ChangeSummary summary, const table::CommitResult& commit) {
  summary.details["snapshot_id"] = or_null(commit.table.metadata.id_text(commit.snapshot_id));
  summary.details["metadata_location"] = commit.table.metadata_location;
  summary.details["attempts"] = commit.attempts;
  ChangeResult result{std::move(summary), maintain::status_of(commit.outcome), commit.snapshot_id};
  if (result.status != maintain::StepStatus::done) {
    result.summary.undo.clear();
    result.failures.push_back(commit_failure(engine, result.summary, commit));
  } else if (commit.attempts == 0) {
    result.status = maintain::StepStatus::skipped;
  } else if (const Snapshot* snapshot = commit.table.metadata.find_snapshot(commit.snapshot_id)) {
    const TableMetadata& table = commit.table.metadata;
    maintain::keep_statistics(table, table.find_snapshot(snapshot->parent_id), commit.table, *snapshot,
                              engine.resources());
  }
  return result;
}

ChangeResult committed_rows(const Engine& engine, ChangeSummary summary,
                            const edit::RowChangeResult& result) {
  summary.details.update({{"data_files_added", result.data_files_added},
                          {"data_files_removed", result.data_files_removed},
                          {"delete_files_added", result.delete_files_added},
                          {"delete_files_removed", result.delete_files_removed}});
  if (result.commit.outcome == table::CommitOutcome::committed && result.commit.attempts == 0)
    summary.effects.clear();
  return committed(engine, std::move(summary), result.commit);
}

ChangeResult commit_if_approved(const Engine& engine, ChangeSummary summary, const Approver& approve,
                                const std::function<table::CommitResult()>& commit) {
  if (!may_proceed(engine, summary, approve)) return {std::move(summary)};
  return committed(engine, std::move(summary), commit());
}

}  // namespace icekeel::engine
