#include "cli/erasing.h"

#include <ranges>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "format/history.h"
#include "health/planners/retained.h"
#include "repair/erase/remnants.h"
#include "repair/storage/refusal.h"
#include "sql/expressions.h"

namespace icekeel {
namespace {

/// The snapshots with the rows that no expiry takes unasked: staged writes, and those that the marks of
/// writers on other branches hold.
std::string held_snapshots(const Table& table, const Remnants& remnants) {
  const std::int64_t now_ms = commit_time(table.metadata, current_time_ms());
  Workers alone(1);
  const SnapshotAges ages = snapshot_ages(table.metadata, read_ref_history(table, now_ms, alone), now_ms);
  std::vector<BadProperty> bad;
  const Retention none{.max_age_ms = 0};
  const Thresholds thresholds = resolve_thresholds(table.metadata.properties, {}, bad);
  const Retained kept = find_retained({.table = table.metadata,
                                       .ages = ages,
                                       .retention = none,
                                       .thresholds = thresholds,
                                       .now_ms = now_ms,
                                       .writes_metadata = table.is_written_by_clients()});
  std::vector<std::string> ids;
  const auto holds_rows = [&](std::int64_t id) {
    return std::ranges::contains(remnants.snapshots, id, &Snapshot::id);
  };
  for (const std::int64_t id : kept.staged) {
    if (holds_rows(id)) ids.push_back(std::to_string(id));
  }
  for (const auto& [mark, branch, needs_all_history] : kept.holding) {
    const auto chain =
        ancestors(table.metadata, table.metadata.find_snapshot(table.metadata.refs.at(branch).snapshot_id));
    if (std::ranges::any_of(chain | std::views::take(needs_all_history ? chain.size() : mark.depth + 1),
                            holds_rows, &Snapshot::id))
      ids.push_back(std::to_string(mark.snapshot_id));
  }
  return join(ids, ",");
}

/// Whether one that `icekeel orphans` would take is so new that a writer could be about to commit it.
bool has_recent_orphan(const Remnants& remnants) {
  return std::ranges::any_of(remnants.orphans, [](const Remnants::Orphan& orphan) {
    return orphan.is_removable && orphan.modified_ms > current_time_ms() - day_ms;
  });
}

std::vector<std::string> removal_commands(const Session& session, const Table& table,
                                          const Remnants& remnants, const std::string& where) {
  const std::string& name = table.name.text;
  std::vector<std::string> commands;
  const auto add = [&](std::vector<std::string> words) {
    commands.push_back(command_line(session, std::move(words)));
  };
  if (!remnants.equality_deletes.empty()) add({"compact-deletes", name, "--rewrite-all"});
  // It drops the entries of removed files, among them those that the command above leaves.
  if (!remnants.equality_deletes.empty() || std::ranges::contains(remnants.branches_with_bounds, main_branch))
    add({"compact-manifests", name, "--rewrite-all"});
  for (const std::string& ref : remnants.refs_at) {
    if (!table.metadata.refs.at(ref).is_branch) {
      add({"ref", "drop", name, ref});
    } else if (ref != main_branch || remnants.equality_deletes.empty()) {
      add({"delete", name, "--where", where, "--erase", "--branch", ref});
    }
  }
  for (const auto& [branch, ref] : table.metadata.refs) {
    const bool holds = std::ranges::contains(remnants.refs_at, branch) ||
                       std::ranges::contains(remnants.branches_over, branch);
    if (holds && (ref.min_snapshots_to_keep || ref.max_snapshot_age_ms))
      add({"ref", "replace", name, branch, "--clear-retention"});
  }
  const auto is_stuck = [&](const Snapshot* snapshot) {
    return std::ranges::any_of(remnants.branches_with_bounds, [&](const std::string& branch) {
      return branch != main_branch && table.metadata.refs.at(branch).snapshot_id == snapshot->id;
    });
  };
  if (!std::ranges::all_of(remnants.snapshots, is_stuck)) {
    std::vector<std::string> words = {"expire",        name, "--older-than",   "0s",
                                      "--retain-last", "1",  "--no-quarantine"};
    if (const std::string ids = held_snapshots(table, remnants); !ids.empty())
      words.insert(words.end(), {"--release", ids});
    add(std::move(words));
  }
  std::set<std::string> records;
  for (const auto& file : remnants.quarantined) {
    if (records.insert(file.record_id).second) add({"quarantine", "purge", name, file.record_id});
  }
  if (has_recent_orphan(remnants)) {
    add({"orphans", name, "--older-than", "0s", "--unsafe-recent", "--no-quarantine"});
  } else if (std::ranges::any_of(remnants.orphans, &Remnants::Orphan::is_removable)) {
    add({"orphans", name, "--older-than", "1d", "--no-quarantine"});
  }
  return commands;
}

/// What those commands do not see to.
std::vector<std::string> erasure_warnings(const Table& table, const Remnants& remnants) {
  std::vector<std::string> warnings;
  for (const std::string& name : remnants.reused_names) {
    warnings.push_back(fmt::format(
        "An earlier column '{}' was dropped, and is not searched. The files of that time store its values "
        "until `icekeel compact --rewrite-all --no-copy` and an expiry have replaced them.",
        name));
  }
  for (const std::string& branch : remnants.branches_with_keys) {
    warnings.push_back(fmt::format(
        "The branch '{}' has equality deletes that may hold their keys. Those are removed only from main, so "
        "publish the branch or drop it.",
        branch));
  }
  for (const std::string& branch : remnants.branches_with_bounds) {
    if (branch == main_branch) continue;
    warnings.push_back(
        fmt::format("The manifests of the branch '{}' keep bounds or partition values of the rows. Those are "
                    "rewritten only on "
                    "main, so publish the branch or drop it.",
                    branch));
  }
  if (has_recent_orphan(remnants)) {
    warnings.emplace_back(
        "An orphan file is less than a day old. Stop every writer before you run `icekeel orphans` as above, "
        "which "
        "would also take files that are about to be committed; or search again tomorrow.");
  }
  for (const Remnants::Orphan& orphan : remnants.orphans) {
    if (!orphan.is_removable)
      warnings.push_back(
          fmt::format("No cleaner takes {}. Look at it, and move or delete it yourself.", orphan.location));
  }
  if (const auto refusal =
          remnants.snapshots.empty() ? std::nullopt : find_removal_refusal(table, /*has_neighbour=*/false))
    warnings.push_back(fmt::format("An expiry is refused for now: {}.", refusal->reason));
  return warnings;
}

}  // namespace

Json remnants_json(Session& session, const Table& table, const std::string& where) {
  const TableMetadata& metadata = table.metadata;
  Expressions expressions;
  const Remnants remnants = find_remnants(table, expressions.parse_filter(where, metadata.current_schema()),
                                          expressions.evaluator(), row_resources(session));
  Json json = Json::object();
  for (const char* list :
       {"snapshots", "tags", "branches", "quarantined_files", "orphan_files", "unreadable"})
    json[list] = Json::array();
  for (const Snapshot* snapshot : remnants.snapshots)
    json["snapshots"].push_back({{"snapshot_id", or_null(metadata.id_text(snapshot->id))},
                                 {"committed_at", instant_json(snapshot->timestamp_ms)}});
  for (const std::string& ref : remnants.refs_at)
    json[metadata.refs.at(ref).is_branch ? "branches" : "tags"].push_back(ref);
  json["manifests"] = remnants.manifests;
  for (const Remnants::Orphan& orphan : remnants.orphans) json["orphan_files"].push_back(orphan.location);
  for (const auto& file : remnants.quarantined)
    json["quarantined_files"].push_back({{"record", file.record_id}, {"location", file.held_at}});
  for (const Error& error : remnants.unreadable) json["unreadable"].push_back(error.what());
  json["equality_delete_files"] = remnants.equality_deletes;
  json["files_outside"] = remnants.outside;
  // It has the bounds and the partition values of files.
  remove_shelf(session.resources().cache, metadata.uuid.value_or(""));
  json["bucket_keeps_versions"] = or_null(remnants.keeps_versions);
  json["commands"] = removal_commands(session, table, remnants, where);
  json["warnings"] = erasure_warnings(table, remnants);
  json["is_clear"] = json["commands"].empty() && json["warnings"].empty() && remnants.unreadable.empty();
  return json;
}

std::string remnants_text(const Screen& screen, const Json& remnants) {
  Page page(screen);
  page.heading(remnants["is_clear"] == true   ? "Clear: no file under the table's folders holds the rows"
               : remnants["commands"].empty() ? "What may still hold the rows"
                                              : "What still holds the rows");
  const auto list = [&](const char* key, std::string_view label, const char* member) {
    for (const Json& item : remnants[key])
      page.line({{label, Tone::faint}, (member != nullptr ? item[member] : item).get<std::string>()}, 2);
  };
  list("snapshots", "snapshot          ", "snapshot_id");
  list("tags", "tag               ", nullptr);
  list("branches", "branch            ", nullptr);
  list("equality_delete_files", "equality deletes  ", nullptr);
  list("manifests", "manifest          ", nullptr);
  list("quarantined_files", "quarantined       ", "location");
  list("orphan_files", "orphan            ", nullptr);
  list("files_outside", "outside the table ", nullptr);
  list("unreadable", "not searched      ", nullptr);
  if (!remnants["commands"].empty())
    page.heading("To remove them", "this gives up time travel; then run the same delete again");
  list("commands", "", nullptr);
  for (const Json& warning : remnants["warnings"]) page.paragraph({warning.get<std::string>(), Tone::high});
  if (!remnants["files_outside"].empty())
    page.paragraph(
        {"Then delete the files outside the table yourself: no expiry does, and once no snapshot names "
         "them, they are not found again.",
         Tone::high});
  page.line();
  if (remnants["bucket_keeps_versions"] != false) {
    page.paragraph(
        {remnants["bucket_keeps_versions"] == true
             ? "The bucket is versioned: it keeps deleted objects until their old versions are deleted too."
             : "If the bucket is versioned, it keeps deleted objects until their old versions are deleted "
               "too.",
         Tone::high},
        0);
  }
  page.paragraph(
      "Not searched: replicas, backups, the files that the rows were loaded from, the names of folders, and "
      "the "
      "partition values in snapshot summaries and partition statistics.",
      0);
  return page.take();
}

}  // namespace icekeel
