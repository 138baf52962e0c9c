#include "engine/changes/revert.h"

#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"
#include "edit/merge/order/change_order.h"
#include "edit/publish.h"
#include "edit/revert.h"
#include "engine/changes/commit_list.h"
#include "format/history.h"

namespace icekeel::engine {
namespace {

ChangeResult refuse_revert(ChangeSummary summary, std::span<const edit::RevertConflict> conflicts) {
  constexpr std::size_t max_named = 10;
  std::vector<std::string> clauses;
  for (const auto& [commit, reason] : conflicts) {
    summary.details["conflicts"].emplace_back(commit_json(*commit))["reason"] = reason;
    if (clauses.size() < max_named) clauses.push_back(describe_commit(*commit) + " " + reason);
  }
  if (conflicts.size() > max_named)
    clauses.push_back(fmt::format("and so did {} more", conflicts.size() - max_named));
  const Error error(
      ErrorKind::invalid, "the commit cannot be reverted: " + join(clauses, "; "),
      "Nothing changed. Revert those first, from the newest; or undo them all with `icekeel rollback`.");
  return {.summary = std::move(summary), .status = maintain::StepStatus::failed, .failures = {error}};
}

}  // namespace

ChangeResult revert_commit(const Engine& engine, const RevertRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  table::Table table = load_table_to_change(engine, request.table);
  table.branch = request.branch;
  const Snapshot* snapshot = resolve_ref(table.metadata, request.snapshot);
  if (snapshot == nullptr) throw Error(ErrorKind::not_found, "the table has no snapshot");
  std::vector<int> key_ids;
  for (const std::string& name : request.keys) {
    key_ids.push_back(with_context("--on", [&] {
      return edit::primitive_column(table.metadata.current_schema(), name, /*is_key=*/true).field->id;
    }));
  }
  edit::PlannedRevert planned(table, *snapshot, key_ids, engine.resources());
  ChangeSummary summary{.table = table.name,
                        .action = "revert",
                        .details = {{"branch", request.branch},
                                    {"reverted", commit_json(*snapshot)},
                                    {"rows_deleted", planned.rows_to_delete()},
                                    {"rows_inserted", planned.rows_to_restore()},
                                    {"conflicts", Json::array()}},
                        .is_destructive = true};
  if (!planned.conflicts().empty()) return refuse_revert(std::move(summary), planned.conflicts());
  if (planned.rows_to_delete() + planned.rows_to_restore() == 0) return finished(summary);
  summary.effects = {
      "undo " + describe_commit(*snapshot),
      fmt::format("delete the {} that it inserted, and restore the {} that it deleted",
                  counted(planned.rows_to_delete(), "row"), format_count(planned.rows_to_restore()))};
  if (snapshot->summary.contains(edit::bookmark_summary_key))
    summary.effects.emplace_back(
        "leave its files marked as loaded, so its bookmark does not load them again");
  if (!may_proceed(engine, summary, approve)) return {summary};
  const edit::RowChangeResult rows = planned.commit();
  if (const auto id = rows.commit.snapshot_id) {
    std::vector<std::string> words = {"revert", table.name.text, std::to_string(*id)};
    if (request.branch != main_branch) words.insert(words.end(), {"--branch", request.branch});
    summary.undo = command_line(engine.invocation(), std::move(words));
  }
  return committed_rows(engine, summary, rows);
}

}  // namespace icekeel::engine
