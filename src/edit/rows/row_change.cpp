#include "edit/rows/row_change.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "edit/rows/mark_deleted.h"
#include "edit/rows/rewrite_targets.h"
#include "format/table_properties.h"

namespace icekeel::edit {
namespace {

/// Removes the deletes that apply to only one data file, which are useless once that file is removed or has a
/// new vector.
void remove_own_deletes(const Targets& targets, table::SnapshotChange& change) {
  for (const FileTarget& target : targets.files()) {
    for (const std::uint32_t index : target.task.deletes.targeted) {
      change.removed.push_back(targets.reader().planner.delete_file(index));
    }
  }
}

std::int64_t count_data_files(const std::vector<table::PlacedFile>& files) {
  return std::ranges::count(files, FileContent::data,
                            [](const table::PlacedFile& placed) { return placed.file.content; });
}

}  // namespace

std::string_view to_string(WriteMode mode) {
  return mode == WriteMode::copy_on_write ? "copy-on-write" : "merge-on-read";
}

WriteMode parse_write_mode(std::string_view text) {
  for (const WriteMode mode : {WriteMode::copy_on_write, WriteMode::merge_on_read}) {
    if (lowercase(trim(text)) == to_string(mode)) return mode;
  }
  throw Error(ErrorKind::usage, fmt::format("'{}' is not a write mode", text),
              "Use copy-on-write or merge-on-read.");
}

RowChangeRules row_change_rules(const table::Table& table, std::string_view command,
                                const RowChangeOptions& options) {
  table::check_writable(table);
  const TableMetadata& metadata = table.metadata;
  if (const auto ref = metadata.refs.find(options.branch);
      ref != metadata.refs.end() && !ref->second.is_branch) {
    throw Error(ErrorKind::usage,
                fmt::format("'{}' is a tag, and only a branch takes commits", options.branch),
                "Make a branch at the tag with `icekeel ref`.");
  }
  const RowLevelProperties& stated = table_property::row_level(command);
  const WriteMode mode =
      options.mode ? *options.mode : with_context(fmt::format("the table property {}", stated.mode.key), [&] {
        return parse_write_mode(stated.mode.read(metadata.properties));
      });
  if (mode == WriteMode::merge_on_read && metadata.format_version < 2) {
    throw Error(ErrorKind::usage, "merge-on-read needs delete files, and format version 1 has none",
                "Use --mode copy-on-write.");
  }
  return {mode, !stated.isolation_level.is(metadata.properties, "snapshot")};
}

table::SnapshotChange change_to(const Targets& targets, const RowChangeRules& rules) {
  return {.branch = targets.branch(),
          .find_conflict = [&targets, rules](const table::Table& current, const Snapshot* head) {
            return targets.find_conflict(current, head, rules.is_serializable);
          }};
}

table::SnapshotChange write_row_change(const Targets& targets, const RowChangeRules& rules,
                                       const RowUpdater& update, table::NewFiles& files) {
  table::SnapshotChange change = change_to(targets, rules);
  const bool drops_whole_files = !update && std::ranges::all_of(targets.files(), &FileTarget::is_whole);
  const bool replaces_files = rules.mode == WriteMode::copy_on_write || drops_whole_files;
  files.keep_encryption(targets.merged_traits().kms_key);
  if (replaces_files || update)
    change.added = rewrite_targets(targets, update, /*keeps_others=*/replaces_files, files);
  if (replaces_files) {
    for (const FileTarget& target : targets.files()) change.removed.push_back(target.task.data);
  } else {
    change.added.append_range(mark_deleted(targets, files));
  }
  if (replaces_files || targets.table().metadata.format_version > 2) remove_own_deletes(targets, change);
  return change;
}

RowChangeResult commit_row_change(const Targets& targets, table::SnapshotChange change,
                                  table::NewFiles& files, const Resources& resources) {
  RowChangeResult result{.commit = {.table = targets.table()},
                         .rows_changed = targets.rows(),
                         .data_files_added = count_data_files(change.added),
                         .data_files_removed = count_data_files(change.removed)};
  result.delete_files_added = std::ssize(change.added) - result.data_files_added;
  result.delete_files_removed = std::ssize(change.removed) - result.data_files_removed;
  if (change.added.empty() && change.removed.empty()) return result;
  const bool only_adds_rows = change.removed.empty() && result.delete_files_added == 0;
  change.operation = only_adds_rows                ? Operation::append
                     : result.data_files_added > 0 ? Operation::overwrite
                                                   : Operation::remove;
  result.commit = table::commit_snapshot(targets.table(), change, files, resources);
  return result;
}

}  // namespace icekeel::edit
