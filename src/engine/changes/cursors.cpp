#include "engine/changes/cursors.h"

#include <algorithm>
#include <cctype>

#include "base/cancellation.h"
#include "base/text.h"
#include "format/history.h"
#include "table/replica_mark.h"

namespace icekeel::engine {
namespace {

void check_is_no_replica(const table::Table& table) {
  if (!table::is_replica(table.metadata)) return;
  throw Error(ErrorKind::usage,
              "the table is a replica, and a change of its cursors would end its replication",
              "Keep the cursor on the source table, or use --since.");
}

std::string cursor_undo(const Engine& engine, const table::Table& table, const std::string& name) {
  const auto before = table::find_cursor(table.metadata, name);
  if (!before) return command_line(engine.invocation(), {"cursor", "drop", table.name.text, name});
  if (!before->snapshot_id || !before->problem.empty()) return {};
  return command_line(engine.invocation(),
                      {"cursor", "set", table.name.text, name, "--to", std::to_string(*before->snapshot_id)});
}

}  // namespace

void check_can_keep_cursor(const table::Table& table, const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  if (name.empty() || name.size() > 100 || !std::ranges::all_of(name, is_allowed)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' cannot name a cursor", name),
                "Use up to 100 letters, digits, dots, hyphens and underscores.");
  }
  table::check_writable(table);
  check_is_no_replica(table);
}

std::string cursor_branch(const TableMetadata& table, const std::string& name, const std::string& ref) {
  if (const auto named = table.refs.find(ref); named != table.refs.end() && named->second.is_branch)
    return ref;
  return table::find_cursor(table, name).value_or(table::Cursor()).branch;
}

table::CommitResult commit_cursor(const Engine& engine, const table::Table& table, table::Cursor cursor) {
  const std::string key = table::cursor_key(cursor.name);
  const auto propose = [&](const table::Table& current, std::int64_t now_ms) -> table::Proposal {
    if (find_property(current.metadata.properties, key) != find_property(table.metadata.properties, key))
      return {.conflict = fmt::format("another run moved the cursor '{}'", cursor.name)};
    if (cursor.snapshot_id && current.metadata.find_snapshot(cursor.snapshot_id) == nullptr)
      return {.conflict = fmt::format("snapshot {} has expired", *cursor.snapshot_id)};
    cursor.moved_ms = now_ms;
    return {.updates = {SetProperties{{{key, table::format_cursor(cursor)}}}}};
  };
  return table::commit_updates(table, propose, engine.resources());
}

ChangeResult set_cursor(const Engine& engine, const CursorRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  const TableMetadata& metadata = table.metadata;
  check_can_keep_cursor(table, request.name);
  table::Cursor cursor{request.name, cursor_branch(metadata, request.name, request.to)};
  const Snapshot* target = with_context(
      "--to", [&] { return resolve_ref(metadata, request.to.empty() ? cursor.branch : request.to); });
  if (target != nullptr) cursor.snapshot_id = target->id;
  if (target != nullptr && !descends_from(metadata, resolve_ref(metadata, cursor.branch), target->id)) {
    throw Error(ErrorKind::usage,
                fmt::format("--to: snapshot {} is not in the history of {}", target->id, cursor.branch),
                "For a reader of another branch, first set the cursor to that branch's name.");
  }
  ChangeSummary change{
      .table = table.name,
      .action = "cursor",
      .details = {{"cursor", cursor.name}, {"position", or_null(metadata.id_text(cursor.snapshot_id))}}};
  const auto before = table::find_cursor(metadata, cursor.name);
  if (before && before->is_readable && before->snapshot_id == cursor.snapshot_id &&
      before->branch == cursor.branch)
    return finished(change);
  change.effects = {fmt::format("{} the cursor '{}' at {} of {}", before ? "put" : "create", cursor.name,
                                target != nullptr ? fmt::format("snapshot {}", target->id) : "the start",
                                cursor.branch)};
  change.undo = cursor_undo(engine, table, cursor.name);
  return commit_if_approved(engine, change, approve, [&] { return commit_cursor(engine, table, cursor); });
}

ChangeResult drop_cursor(const Engine& engine, const CursorRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  if (!table::find_cursor(table.metadata, request.name)) {
    std::vector<std::string> names;
    for (const table::Cursor& cursor : table::read_cursors(table.metadata)) names.push_back(cursor.name);
    throw Error(ErrorKind::not_found, fmt::format("there is no cursor '{}'", request.name),
                names.empty() ? "The table has none." : suggest_one_of(request.name, names));
  }
  check_is_no_replica(table);
  const ChangeSummary change{
      .table = table.name,
      .action = "cursor",
      .effects = {fmt::format("drop the cursor '{}', so that the snapshots which it has not read can expire",
                              request.name)},
      .details = {{"cursor", request.name}},
      .undo = cursor_undo(engine, table, request.name)};
  const auto propose = [&](const table::Table&, std::int64_t) -> table::Proposal {
    return {.updates = {RemoveProperties{{table::cursor_key(request.name)}}}};
  };
  return commit_if_approved(engine, change, approve,
                            [&] { return table::commit_updates(table, propose, engine.resources()); });
}

Json cursor_json(const TableMetadata& table, const table::Cursor& cursor, std::int64_t now_ms) {
  const bool is_sound = cursor.problem.empty();
  return {
      {"name", cursor.name},
      {"branch", cursor.branch},
      {"snapshot_id", or_null(table.id_text(cursor.snapshot_id))},
      {"moved_at", instant_json(cursor.moved_ms)},
      {"unread_commits", is_sound ? Json(cursor.unread_commits) : Json()},
      {"lag_ms",
       is_sound ? Json(std::max<std::int64_t>(now_ms - cursor.unread_since_ms.value_or(now_ms), 0)) : Json()},
      {"problem", is_sound ? Json() : Json(cursor.problem)}};
}

}  // namespace icekeel::engine
