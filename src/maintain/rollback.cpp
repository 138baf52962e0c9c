#include "maintain/rollback.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "format/history.h"
#include "format/table_properties.h"
#include "maintain/storage/reachability/missing_files.h"
#include "maintain/storage/reachability/reachable_files.h"
#include "table/history/cursors.h"
#include "table/stored_layout.h"
#include "table/upserts.h"

namespace icekeel::maintain {
namespace {

std::vector<std::string> lost_files(const table::Table& table, const Snapshot* snapshot,
                                    const Resources& resources) {
  ReachableFiles reachable(table, resources);
  if (!table.store->is_remote(table.metadata.location)) {
    reachable.include(table, std::array{snapshot});
    std::vector<std::string> lost;
    reachable.lost().for_each([&](const rows::Spool::Record& file) { lost.emplace_back(file.bytes); });
    return lost;
  }
  const std::vector<io::SizedFile> files = reachable.unused_of(table, std::array{snapshot});
  try {
    return missing_objects(table, files);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw;
    resources.events.warn(
        fmt::format("cannot tell whether the snapshot's files are there: {}", error.what()));
    return {};
  }
}

std::optional<table::Layout> newer_layout(const TableMetadata& metadata, const Snapshot& target) {
  try {
    auto layout = table::find_layout(metadata);
    return layout && layout->since_sequence_number >= target.sequence_number ? layout : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Nothing is compacted under a layout that cannot be read.
  }
}

/// The table's upserting sink, if its deletes apply to every row of `main`. A rollback is also how a damaged
/// table is recovered, so an unreadable head does not prevent it.
std::optional<table::LastUpsert> sink_to_protect(const table::Table& table, const Snapshot& target) {
  const Snapshot* head = table.metadata.current_snapshot();
  if (table.metadata.specs.size() == 1 || head == nullptr) return std::nullopt;
  try {
    const auto upsert = table::find_last_upsert(table, head);
    return upsert && table::missed_specs(table, *upsert, *head).empty() ? upsert : std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::invalid) throw;
    return table::find_last_upsert(table, &target);
  }
}

}  // namespace

Rollback plan_rollback(const table::Table& table, const std::string& to, bool allows_non_ancestor,
                       const Resources& resources) {
  const TableMetadata& metadata = table.metadata;
  const Snapshot* target = resolve_ref(metadata, to);
  if (target == nullptr) throw Error(ErrorKind::not_found, "--to: main has no snapshot");
  const auto history = ancestors(metadata, metadata.current_snapshot());
  if (!allows_non_ancestor && !std::ranges::contains(history, target)) {
    throw Error(ErrorKind::usage, fmt::format("snapshot {} is not an ancestor of main", target->id),
                "To make it current anyway, pass --allow-non-ancestor.");
  }
  Rollback rollback{.change = {.name = std::string(main_branch)}};
  if (const auto main = metadata.refs.find(main_branch); main != metadata.refs.end())
    rollback.change.before = main->second;
  rollback.change.after = rollback.change.before.value_or(SnapshotRef{});
  rollback.change.after->snapshot_id = target->id;
  const std::set<const Snapshot*> kept(std::from_range, ancestors(metadata, target));
  std::ranges::copy_if(history, std::back_inserter(rollback.undone),
                       [&](const Snapshot* snapshot) { return !kept.contains(snapshot); });
  for (const table::Cursor& cursor : table::read_cursors(metadata)) {
    if (cursor.branch == main_branch &&
        std::ranges::contains(rollback.undone, cursor.snapshot_id, &Snapshot::id)) {
      rollback.warnings.push_back(
          fmt::format("the cursor '{}' has read commits that this undoes, so its feed stops. `icekeel "
                      "revert` would not stop it",
                      cursor.name));
    }
  }

  if (const auto upsert = sink_to_protect(table, *target))
    rollback.has_missed_rows = !table::missed_specs(table, *upsert, *target).empty();
  if (const auto lost = lost_files(table, target, resources); !lost.empty()) {
    rollback.warnings.push_back(fmt::format("snapshot {} names {} that cannot be found, such as {}",
                                            target->id, counted(std::ssize(lost), "file"), lost.front()));
  }
  if (const auto layout = newer_layout(metadata, *target)) {
    rollback.warnings.push_back(fmt::format(
        "a rollback keeps the table's layout, {}, so the next compaction applies it again. `icekeel alter "
        "--unset-property {}` ends it",
        describe(*layout, metadata.current_schema()), table_property::layout.key));
  }
  if (target->schema_id.value_or(metadata.current_schema_id) != metadata.current_schema_id) {
    rollback.warnings.push_back(
        fmt::format("snapshot {} was written with schema {}; a rollback keeps the current schema, {}",
                    target->id, *target->schema_id, metadata.current_schema_id));
  }
  return rollback;
}

}  // namespace icekeel::maintain
