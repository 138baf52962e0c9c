#include "engine/changes/refs.h"

#include "base/cancellation.h"
#include "edit/publish.h"
#include "engine/changes/commit_list.h"
#include "format/history.h"
#include "maintain/rollback.h"
#include "table/history/carry_marks.h"

namespace icekeel::engine {
namespace {

std::string undo_command(const Engine& engine, const table::Table& table, const edit::RefChange& change) {
  if (change.before == change.after) return {};
  if (!change.before) return command_line(engine.invocation(), {"ref", "drop", table.name.text, change.name});
  const SnapshotRef& ref = *change.before;
  std::vector<std::string> words = {"ref", change.after ? "replace" : "create", table.name.text, change.name,
                                    change.after ? "--clear-retention" : fmt::format("--{}", ref.type())};
  const auto add = [&](const char* flag, std::optional<std::int64_t> number, std::string_view unit) {
    if (number) words.append_range(std::array<std::string, 2>{flag, fmt::format("{}{}", *number, unit)});
  };
  if (change.name != main_branch) add("--at", ref.snapshot_id, "");
  add("--max-ref-age", ref.max_ref_age_ms, "ms");
  add("--max-snapshot-age", ref.max_snapshot_age_ms, "ms");
  add("--min-snapshots-to-keep", ref.min_snapshots_to_keep, "");
  return command_line(engine.invocation(), std::move(words));
}

/// A ref's age counts from its snapshot's commit, not from now, which surprises users who tag an old
/// snapshot.
void warn_if_already_expired(const Engine& engine, const TableMetadata& table,
                             const edit::RefChange& change) {
  if (!change.after || !change.after->max_ref_age_ms || change.name == main_branch) return;
  const Snapshot* snapshot = table.find_snapshot(change.after->snapshot_id);
  if (snapshot == nullptr || current_time_ms() - snapshot->timestamp_ms <= *change.after->max_ref_age_ms)
    return;
  engine.events().warn(fmt::format("the snapshot is already {} old, so the next expiry will drop '{}'",
                                   format_duration(current_time_ms() - snapshot->timestamp_ms), change.name));
}

void describe_undone(std::span<const Snapshot* const> undone, ChangeSummary& summary) {
  constexpr std::size_t max_listed = 20;
  if (undone.empty()) return;
  summary.effects.push_back(fmt::format("undo {}, whose snapshots stay for one more retention period",
                                        counted(std::ssize(undone), "commit")));
  for (const Snapshot* snapshot : undone) {
    summary.details["commits"].push_back(commit_json(*snapshot));
    if (summary.details["commits"].size() <= max_listed)
      summary.effects.push_back("undo " + describe_commit(*snapshot));
  }
  if (undone.size() > max_listed)
    summary.effects.push_back(fmt::format("undo {} more, which --json lists", undone.size() - max_listed));
}

ChangeResult fast_forward(const table::Table& table, const std::string& branch, const std::string& to,
                          const Engine& engine, const Approver& approve) {
  const edit::RefChange planned = edit::plan_fast_forward(table.metadata, branch, to);
  check_sink_reaches(table, planned);
  ChangeSummary change{.table = table.name,
                       .action = "ref",
                       .effects = describe(planned),
                       .details = {{"ref", ref_json(table.metadata, branch, planned.after)},
                                   {"previous_ref", ref_json(table.metadata, branch, planned.before)}}};
  if (planned.before && planned.before != planned.after) {
    change.undo = branch == main_branch
                      ? command_line(engine.invocation(), {"rollback", table.name.text, "--to",
                                                           std::to_string(planned.before->snapshot_id)})
                      : undo_command(engine, table, planned);
  }
  return commit_if_approved(engine, change, approve,
                            [&] { return edit::change_ref(table, planned, engine.resources()); });
}

}  // namespace

Json ref_json(const TableMetadata& table, const std::string& name, const std::optional<SnapshotRef>& ref) {
  if (!ref) return nullptr;
  const Snapshot* snapshot = table.find_snapshot(ref->snapshot_id);
  return {{"name", name},
          {"type", ref->type()},
          {"snapshot_id", or_null(table.id_text(ref->snapshot_id))},
          {"committed_at", snapshot != nullptr ? instant_json(snapshot->timestamp_ms) : Json()},
          {"max_ref_age_ms", or_null(ref->max_ref_age_ms)},
          {"max_snapshot_age_ms", or_null(ref->max_snapshot_age_ms)},
          {"min_snapshots_to_keep", or_null(ref->min_snapshots_to_keep)}};
}

ChangeResult edit_ref(const Engine& engine, const std::string& argument, const edit::RefRequest& request,
                      const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, argument);
  const edit::RefChange planned = edit::plan_ref_change(table.metadata, request);
  warn_if_already_expired(engine, table.metadata, planned);
  const ChangeSummary change{
      .table = table.name,
      .action = "ref",
      .effects = describe(planned),
      .details = {{"ref", ref_json(table.metadata, planned.name, planned.after)},
                  {"previous_ref", ref_json(table.metadata, planned.name, planned.before)}},
      .undo = undo_command(engine, table, planned)};
  return commit_if_approved(engine, change, approve,
                            [&] { return edit::change_ref(table, planned, engine.resources()); });
}

ChangeResult fast_forward_branch(const Engine& engine, const std::string& argument, const std::string& branch,
                                 const std::string& to, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  return fast_forward(load_table_to_change(engine, argument), branch, to, engine, approve);
}

ChangeResult cherry_pick_snapshot(const Engine& engine, const std::string& argument,
                                  const std::string& source, const std::string& onto,
                                  const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, argument);
  const Snapshot* picked = resolve_ref(table.metadata, source);
  const auto head = table.metadata.refs.find(onto);
  if (picked != nullptr && head != table.metadata.refs.end() && picked->parent_id == head->second.snapshot_id)
    return fast_forward(table, onto, source, engine, approve);
  const edit::CherryPick pick = edit::plan_cherry_pick(table, source, onto, engine.resources().workers);
  const ChangeSummary change{
      .table = table.name,
      .action = "ref",
      .effects = {fmt::format("add to {} the {} of snapshot {}", onto,
                              counted(std::ssize(pick.change.added), "data file"), pick.source_id)},
      .details = {{"branch", onto}, {"source_snapshot_id", std::to_string(pick.source_id)}}};
  if (!may_proceed(engine, change, approve)) return {change};
  table::NewFiles files(table);
  return committed(engine, change, table::commit_snapshot(table, pick.change, files, engine.resources()));
}

ChangeResult roll_back(const Engine& engine, const RollbackRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  const maintain::Rollback rollback =
      maintain::plan_rollback(table, request.to, request.allows_non_ancestor, engine.resources());
  for (const std::string& warning : rollback.warnings) engine.events().warn(warning);

  const auto& [name, before, after] = rollback.change;
  const auto previous = table.metadata.id_text(table.metadata.current_snapshot_id);
  ChangeSummary summary{.table = table.name,
                        .action = "rollback",
                        .effects = describe(rollback.change),
                        .details = {{"previous_snapshot_id", or_null(previous)},
                                    {"target_snapshot_id", std::to_string(after->snapshot_id)},
                                    {"commits_undone", rollback.undone.size()},
                                    {"commits", Json::array()},
                                    {"warnings", rollback.warnings}}};
  if (before == after) return finished(summary);
  if (rollback.has_missed_rows && !request.is_sink_stopped) {
    throw Error(ErrorKind::usage,
                "that snapshot has rows under a partition spec that the sink's deletes do not apply to, so "
                "each upsert would duplicate a row",
                "Stop the sink, roll back with --sink-stopped, and run `icekeel alter --rewrite` before it "
                "starts again.");
  }
  describe_undone(rollback.undone, summary);
  if (previous)
    summary.undo = command_line(engine.invocation(),
                                {"rollback", table.name.text, "--to", *previous, "--allow-non-ancestor"});
  summary.is_destructive = true;
  if (!may_proceed(engine, summary, approve)) return {summary};
  table::CommitResult commit = edit::change_ref(table, rollback.change, engine.resources());
  if (commit.outcome != table::CommitOutcome::committed) return committed(engine, summary, commit);
  for (const table::CommitResult& carry :
       table::carry_undone_marks(table.metadata, commit.table, engine.resources())) {
    if (carry.outcome != table::CommitOutcome::committed) {
      throw Error(
          ErrorKind::io,
          "main was rolled back, but an idle writer's checkpoint was not carried forward: " + carry.reason,
          "Undo the rollback, and run it again: " + summary.undo);
    }
    summary.effects.push_back(
        fmt::format("carry an idle writer's checkpoint forward, in snapshot {}", *carry.snapshot_id));
  }
  return committed(engine, summary, commit);
}

}  // namespace icekeel::engine
