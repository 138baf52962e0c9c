#include "verify/erase/erasure_report.h"

#include <ranges>
#include <set>

#include "base/json/json.h"
#include "base/text.h"
#include "format/history.h"
#include "format/table_properties.h"
#include "maintain/storage/removal/refusal.h"
#include "plan/planners/retained.h"
#include "query/expressions.h"

namespace icekeel::verify {
namespace {

/// The snapshots with the rows that expire only with `--release`: staged writes, and those held by writer
/// marks on other branches.
std::string held_snapshots(const table::Table& table, const ResidualCopies& copies) {
  const std::int64_t now_ms = commit_time(table.metadata, current_time_ms());
  const table::SnapshotAges ages = table::snapshot_ages(
      table.metadata, table::read_ref_history(table, now_ms, calling_thread_only()), now_ms);
  std::vector<policy::BadProperty> bad;
  const policy::Retention none{.max_age_ms = 0};
  const policy::Thresholds thresholds = policy::resolve_thresholds(table.metadata.properties, {}, bad);
  const plan::Retained kept = plan::find_retained({.table = table.metadata,
                                                   .ages = ages,
                                                   .retention = none,
                                                   .thresholds = thresholds,
                                                   .now_ms = now_ms,
                                                   .writes_metadata = table.is_written_by_clients()});
  std::vector<std::string> ids;
  const auto holds_rows = [&](std::int64_t id) {
    return std::ranges::contains(copies.snapshots, id, &Snapshot::id);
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

/// Whether a file that `icekeel orphans` would remove is so new that a writer could be about to commit it.
bool has_recent_orphan(const ResidualCopies& copies) {
  return std::ranges::any_of(copies.orphans, [](const ResidualCopies::Orphan& orphan) {
    return orphan.is_removable && orphan.modified_ms > current_time_ms() - day_ms;
  });
}

std::vector<std::string> removal_commands(const Invocation& invocation, const table::Table& table,
                                          const ResidualCopies& copies, const std::string& where) {
  const std::string& name = table.name.text;
  std::vector<std::string> commands;
  const auto add = [&](std::vector<std::string> words) {
    commands.push_back(command_line(invocation, std::move(words)));
  };
  if (!copies.equality_deletes.empty()) add({"compact-deletes", name, "--rewrite-all"});
  // A manifest rewrite drops the entries of removed files, including those that the previous command leaves.
  if (!copies.equality_deletes.empty() || std::ranges::contains(copies.branches_with_bounds, main_branch))
    add({"compact-manifests", name, "--rewrite-all"});
  for (const std::string& ref : copies.refs_at) {
    if (!table.metadata.refs.at(ref).is_branch) {
      add({"ref", "drop", name, ref});
    } else if (ref != main_branch || copies.equality_deletes.empty()) {
      add({"delete", name, "--where", where, "--erase", "--branch", ref});
    }
  }
  for (const auto& [branch, ref] : table.metadata.refs) {
    const bool holds =
        std::ranges::contains(copies.refs_at, branch) || std::ranges::contains(copies.branches_over, branch);
    if (holds && (ref.min_snapshots_to_keep || ref.max_snapshot_age_ms))
      add({"ref", "replace", name, branch, "--clear-retention"});
  }
  const auto is_stuck = [&](const Snapshot* snapshot) {
    return std::ranges::any_of(copies.branches_with_bounds, [&](const std::string& branch) {
      return branch != main_branch && table.metadata.refs.at(branch).snapshot_id == snapshot->id;
    });
  };
  if (!std::ranges::all_of(copies.snapshots, is_stuck)) {
    std::vector<std::string> words = {"expire",        name, "--older-than",   "0s",
                                      "--retain-last", "1",  "--no-quarantine"};
    if (const std::string ids = held_snapshots(table, copies); !ids.empty())
      words.insert(words.end(), {"--release", ids});
    add(std::move(words));
  }
  std::set<std::string> records;
  for (const auto& file : copies.quarantined) {
    if (records.insert(file.record_id).second) add({"quarantine", "purge", name, file.record_id});
  }
  if (has_recent_orphan(copies)) {
    add({"orphans", name, "--older-than", "0s", "--unsafe-recent", "--no-quarantine"});
  } else if (std::ranges::any_of(copies.orphans, &ResidualCopies::Orphan::is_removable)) {
    add({"orphans", name, "--older-than", "1d", "--no-quarantine"});
  }
  return commands;
}

/// Whether one of the layout's cuts is a value that the filter names.
bool is_in_layout(const TableMetadata& metadata, const Predicate& filter) {
  const auto stored = table_property::layout.find(metadata.properties).value_or("");
  bool is_there = false;
  for_each_test(filter, [&](const Predicate& test) {
    if (test.test != Test::in) return;
    for (const Value& value : test.values)
      is_there = is_there || stored.contains(fmt::format("[{},\"{}\",", test.field_id,
                                                         to_hex(encode_value(test.type, value))));
  });
  return is_there;
}

/// Warns of the copies that the commands do not remove.
std::vector<std::string> erasure_warnings(const table::Table& table, const ResidualCopies& copies) {
  std::vector<std::string> warnings;
  for (const std::string& name : copies.reused_names) {
    warnings.push_back(fmt::format(
        "An earlier column '{}' was dropped, and is not searched. The files of that time store its values "
        "until `icekeel compact --rewrite-all --no-copy` and an expiry have replaced them.",
        name));
  }
  for (const std::string& branch : copies.branches_with_keys) {
    warnings.push_back(fmt::format(
        "The branch '{}' has equality deletes that may hold their keys. Those are removed only from main, so "
        "publish the branch or drop it.",
        branch));
  }
  for (const std::string& branch : copies.branches_with_bounds) {
    if (branch == main_branch) continue;
    warnings.push_back(
        fmt::format("The manifests of the branch '{}' keep bounds or partition values of the rows. Those are "
                    "rewritten only on "
                    "main, so publish the branch or drop it.",
                    branch));
  }
  if (has_recent_orphan(copies)) {
    warnings.emplace_back(
        "An orphan file is less than a day old. Stop every writer before you run `icekeel orphans` as above, "
        "which would also remove files that are about to be committed; or search again tomorrow.");
  }
  for (const ResidualCopies::Orphan& orphan : copies.orphans) {
    if (!orphan.is_removable)
      warnings.push_back(fmt::format(
          "No maintenance command removes {}. Inspect it, and move or delete it yourself.", orphan.location));
  }
  if (const auto refusal = copies.snapshots.empty()
                               ? std::nullopt
                               : maintain::find_removal_refusal(table, /*has_neighbour=*/false))
    warnings.push_back(fmt::format("An expiry is refused for now: {}.", refusal->reason));
  return warnings;
}

}  // namespace

ErasureReport report_erasure(const table::Table& table, const std::string& where,
                             const Invocation& invocation, const Resources& resources) {
  const TableMetadata& metadata = table.metadata;
  query::Expressions expressions;
  const Predicate filter = expressions.parse_filter(where, metadata.current_schema());
  ErasureReport report{.copies = find_residual_copies(table, filter, expressions.evaluator(), resources)};
  report.commands = removal_commands(invocation, table, report.copies, where);
  report.warnings = erasure_warnings(table, report.copies);
  if (is_in_layout(metadata, filter)) {
    report.commands.insert(
        report.commands.begin(),
        command_line(invocation, {"alter", table.name.text, "--unset-property", table_property::layout.key}));
    report.warnings.emplace_back(
        "A cut of the table's layout is one of the erased values. Remove the layout as above, and choose it "
        "again. "
        "Earlier metadata files keep the cut until they leave the metadata log.");
  }
  for (const Snapshot* snapshot : std::exchange(report.copies.snapshots, {}))
    report.snapshots.emplace_back(*metadata.id_text(snapshot->id), snapshot->timestamp_ms);
  for (const std::string& ref : report.copies.refs_at)
    (metadata.refs.at(ref).is_branch ? report.branches : report.tags).push_back(ref);
  return report;
}

Json to_json(const ErasureReport& report) {
  const ResidualCopies& copies = report.copies;
  Json json = {{"snapshots", Json::array()},      {"tags", report.tags},
               {"branches", report.branches},     {"quarantined_files", Json::array()},
               {"orphan_files", Json::array()},   {"unreadable", Json::array()},
               {"manifests", copies.manifests},   {"equality_delete_files", copies.equality_deletes},
               {"files_outside", copies.outside}, {"bucket_keeps_versions", or_null(copies.keeps_versions)},
               {"commands", report.commands},     {"warnings", report.warnings},
               {"is_clear", report.is_clear()}};
  for (const auto& [id, committed_ms] : report.snapshots)
    json["snapshots"].push_back({{"snapshot_id", id}, {"committed_at", instant_json(committed_ms)}});
  for (const ResidualCopies::Orphan& orphan : copies.orphans) json["orphan_files"].push_back(orphan.location);
  for (const auto& file : copies.quarantined)
    json["quarantined_files"].push_back({{"record", file.record_id}, {"location", file.held_at}});
  for (const Error& error : copies.unreadable) json["unreadable"].push_back(error.what());
  return json;
}

}  // namespace icekeel::verify
