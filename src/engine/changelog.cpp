#include "engine/changelog.h"

#include <set>

#include "base/cancellation.h"
#include "edit/merge/changelog_files.h"
#include "engine/changes/cursors.h"
#include "table/committed.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

const Snapshot* start_of(const TableMetadata& table, const ChangelogRequest& request,
                         const std::optional<table::Cursor>& cursor) {
  if (!cursor) {
    if (request.since.empty()) return nullptr;
    return with_context("--since", [&] { return verify::resolve_since(table, request.since); });
  }
  if (!request.since.empty()) {
    throw Error(ErrorKind::usage,
                fmt::format("--since: the cursor '{}' already says where to start", cursor->name),
                "Leave out --since, or move the cursor with `icekeel cursor set`.");
  }
  if (!cursor->problem.empty()) {
    throw Error(
        ErrorKind::not_found,
        fmt::format("the cursor '{}' cannot go on, so no change is given: {}", cursor->name, cursor->problem),
        "Bring its reader back in line with the table, by `icekeel diff --rows` or a fresh copy. Then move "
        "it "
        "with `icekeel cursor set`.");
  }
  return table.find_snapshot(cursor->snapshot_id);
}

std::vector<Field> changelog_keys(const Schema& schema, std::span<const std::string> names) {
  std::vector<Field> keys;
  for (const std::string& name : names) {
    const Column column = with_context("--on", [&] { return resolve_dotted_column(schema, name); });
    if (column.repeated) throw Error(ErrorKind::usage, fmt::format("--on: '{}' is in a list or map", name));
    keys.push_back(*column.field);
  }
  for (const int id : names.empty() ? schema.identifier_field_ids : std::vector<int>())
    keys.push_back(*find_column(schema, id).value().field);
  return keys;
}

/// A change of schema commits no rows, so a reader that has the old rows would never learn their new values.
void check_old_rows_stand(const TableMetadata& table, const verify::ChangeRange& range,
                          const std::string& cursor) {
  if (range.since == nullptr || range.commits.empty()) return;
  const Schema* before = table.find_schema(range.since->schema_id.value_or(-1));
  const Schema* after = table.find_schema(range.commits.back()->schema_id.value_or(-1));
  if (before == nullptr || after == nullptr) return;
  std::set<std::string> old_names;
  for (const Schema& schema : table.schemas) {
    for (const Column& column : all_columns(schema)) {
      if (schema.id <= before->id) old_names.insert(column.name());
    }
  }
  for (const Column& column : all_columns(*after)) {
    const auto old = find_column(*before, column.field->id);
    const bool takes_old_name = old_names.contains(column.name()) && (!old || old->name() != column.name());
    if (!takes_old_name && (old || !column.field->initial_default)) continue;
    throw Error(
        ErrorKind::unsupported,
        fmt::format("a change of the column '{}' has changed rows that the cursor '{}' has already given, so "
                    "no change is given",
                    column.name(), cursor),
        "Copy the table afresh, and move the cursor with `icekeel cursor set`. To go on without "
        "those rows' new values, use --since for this one range, and then move the cursor.");
  }
}

}  // namespace

Changelog::Changelog(const Engine& engine, const ChangelogRequest& request)
    : engine_(engine),
      table_(table::load_table(table::select_table(engine.access(), request.table), engine.access())) {
  const TableMetadata& metadata = table_.metadata;
  table::check_is_committed(table_);
  const bool has_cursor = !request.cursor.empty();
  if (has_cursor) check_can_keep_cursor(table_, request.cursor);
  const auto cursor = has_cursor ? table::find_cursor(metadata, request.cursor) : std::nullopt;
  const std::string branch = cursor_branch(metadata, request.cursor, request.until);
  if (cursor && branch != cursor->branch) {
    throw Error(
        ErrorKind::usage,
        fmt::format("--until: the cursor '{}' follows {}, and not {}", cursor->name, cursor->branch, branch),
        "Use another cursor for that branch, or move this one with `icekeel cursor set`.");
  }
  const table::TableVersion until = with_context("--until", [&] {
    return table::version_at(metadata, !request.until.empty()  ? request.until
                                       : branch == main_branch ? ""
                                                               : branch);
  });
  range_ = verify::find_change_range(metadata, start_of(metadata, request, cursor), until.snapshot,
                                     /*may_copy=*/request.is_net || (has_cursor && !cursor));
  if (range_.starts_with_copy && !request.is_net) {
    engine.events().warn(
        fmt::format("the history before snapshot {} has expired, so all its rows come as inserts",
                    range_.commits.front()->id));
  }
  if (cursor) check_old_rows_stand(metadata, range_, cursor->name);
  options_ = {*until.schema, changelog_keys(*until.schema, request.keys), request.is_net};

  const auto end = until.snapshot != nullptr ? std::optional(until.snapshot->id) : std::nullopt;
  if (has_cursor && (!cursor || cursor->snapshot_id != end))
    next_ = table::Cursor{request.cursor, branch, end};
  output_start_id_ = range_.since != nullptr ? range_.since->id : 0;
  if (cursor && cursor->output_end_id) output_start_id_ = *cursor->output_end_id;
}

std::string Changelog::file_name() const {
  return edit::changelog_file_name(table_.metadata, output_start_id_, *range_.until, options_.is_net);
}

void Changelog::read(const std::function<void(const rows::Batch&)>& consume) const {
  const StopScope stop(engine_.stop_token());
  verify::read_changelog(table_, range_, options_, engine_.resources(), consume);
}

void Changelog::move_cursor(bool has_output) const {
  if (!next_ || engine_.is_dry_run()) return;
  const StopScope stop(engine_.stop_token());
  table::Cursor next = *next_;
  if (!has_output) next.output_end_id = output_start_id_;
  const table::CommitResult commit = commit_cursor(engine_, table_, next);
  if (commit.outcome == table::CommitOutcome::committed) return;
  throw Error(ErrorKind::io,
              fmt::format("the output is whole, but the cursor {} moved: {}",
                          commit.outcome == table::CommitOutcome::unknown ? "may not have" : "has not",
                          commit.reason),
              "Keep the output. The next run may repeat its changes, which `icekeel merge` skips.");
}

}  // namespace icekeel::engine
