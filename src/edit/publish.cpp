#include "edit/publish.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "edit/definition.h"
#include "edit/load/bookmark.h"
#include "format/history.h"
#include "table/history/unreferenced.h"
#include "table/manifests.h"
#include "table/scan_planner.h"
#include "table/upserts.h"

namespace icekeel::edit {
namespace {

/// Iceberg's own key names only the snapshot that was picked, which may itself be a pick, and may expire.
constexpr const char* first_source_key = "icekeel.first-source-snapshot-id";

std::optional<SnapshotRef> branch_named(const TableMetadata& table, const std::string& name) {
  const auto found = table.refs.find(name);
  if (found == table.refs.end() && name == main_branch) return std::nullopt;
  if (found == table.refs.end()) {
    const std::vector<std::string> names(std::from_range, std::views::keys(table.refs));
    throw Error(ErrorKind::not_found, fmt::format("there is no branch '{}'", name),
                suggest_one_of(name, names));
  }
  if (!found->second.is_branch) refuse(fmt::format("'{}' is a tag", name), "Only a branch takes commits.");
  return found->second;
}

const Snapshot& snapshot_named(const TableMetadata& table, const std::string& ref) {
  if (const Snapshot* snapshot = resolve_ref(table, ref)) return *snapshot;
  throw Error(ErrorKind::not_found, "main has no snapshot");
}

/// The snapshots of a history, and those that they are cherry-picks of.
std::set<std::int64_t> published_in(const TableMetadata& table, const Snapshot* head) {
  std::set<std::int64_t> ids;
  for (const Snapshot* snapshot : ancestors(table, head)) {
    ids.insert(snapshot->id);
    if (snapshot->parent_id) ids.insert(*snapshot->parent_id);
    ids.insert_range(picked_from(table, *snapshot));
  }
  return ids;
}

std::optional<std::string> find_published(const table::Table& table, const Snapshot* head,
                                          const Snapshot& source, const std::set<std::string>& paths,
                                          Workers& workers) {
  const std::set<std::int64_t> published = published_in(table.metadata, head);
  const auto is_published = [&](std::int64_t id) { return published.contains(id); };
  if (is_published(source.id) || std::ranges::any_of(picked_from(table.metadata, source), is_published))
    return fmt::format("snapshot {} is already published there", source.id);
  const auto wap_id = find_property(source.summary, "wap.id");
  const std::vector<const Snapshot*> history = ancestors(table.metadata, head);
  for (const Snapshot* snapshot : history) {
    if (wap_id && (find_property(snapshot->summary, "wap.id") == wap_id ||
                   find_property(snapshot->summary, "published-wap-id") == wap_id))
      return fmt::format("the wap.id '{}' is already published there", *wap_id);
  }
  // An expiry that keeps a staged write records that the history it removed had not published it.
  const table::Unreferenced noted = table::read_unreferenced(table.metadata);
  const bool is_staged = noted.contains(source.id) && !noted.at(source.id);
  if (!is_staged && !history.empty() && !could_be_first(*history.back()) &&
      history.back()->timestamp_ms > source.timestamp_ms)
    return fmt::format("the history since snapshot {} has expired, so it may already be published there",
                       source.id);
  table::ScanPlanner planner(table, head, {}, workers);
  for (auto tasks = planner.next_tasks(); !tasks.empty(); tasks = planner.next_tasks()) {
    for (const table::ScanTask& task : tasks) {
      if (paths.contains(task.data.file.path)) return fmt::format("{} is already there", task.data.file.path);
    }
  }
  return std::nullopt;
}

void check_is_only_commit(const TableMetadata& table, const Snapshot& source, const Snapshot* head,
                          const std::string& branch) {
  const std::set<std::int64_t> published = published_in(table, head);
  std::vector<std::string> waiting;
  for (const Snapshot* snapshot : ancestors(table, &source)) {
    if (published.contains(snapshot->id)) break;
    waiting.insert(waiting.begin(), std::to_string(snapshot->id));
    if (could_be_first(*snapshot) || table.find_snapshot(snapshot->parent_id) != nullptr ||
        (snapshot->parent_id && published.contains(*snapshot->parent_id)))
      continue;
    throw Error(
        ErrorKind::invalid,
        fmt::format("the earlier commits of '{}' have expired, and they may not have been published", branch),
        "See what it has with `icekeel diff --rows`. To make it main as it is, use `icekeel rollback "
        "--allow-non-ancestor`; to publish one commit, name its snapshot.");
  }
  if (waiting.size() > 1)
    refuse(fmt::format("'{}' has {} commits to publish", branch, waiting.size()),
           "Cherry-pick each in turn: " + join(waiting, ", "));
}

/// Once no branch had the snapshot, its files were free to be loaded again.
void check_not_loaded_again(const table::Table& table, const Snapshot& picked, std::int64_t first_id) {
  const auto name = find_property(picked.summary, bookmark_summary_key);
  if (!name) return;
  const Journal journal = read_bookmark(table, std::string(*name)).journal;
  const auto own = std::ranges::find(journal.entries, first_id, &JournalEntry::snapshot_id);
  std::set<std::string> hashes;
  for (const LoadedInput& input : parse_inputs(own == journal.entries.end() ? "" : own->contents))
    hashes.insert(input.hash);
  const auto has_one = [&](const JournalEntry& entry) {
    return std::ranges::any_of(parse_inputs(entry.contents),
                               [&](const LoadedInput& input) { return hashes.contains(input.hash); });
  };
  if (own != journal.entries.end() && std::none_of(own + 1, journal.entries.end(), has_one)) return;
  throw Error(ErrorKind::invalid,
              fmt::format("the bookmark '{}' has forgotten snapshot {}, so its rows would be loaded twice",
                          *name, picked.id),
              "A load with that bookmark adds whichever of its files the table lacks.");
}

}  // namespace

bool could_be_first(const Snapshot& snapshot) {
  const std::int64_t added = snapshot.summary_count("added-data-files").value_or(0);
  return !snapshot.parent_id && snapshot.summary_count("total-data-files") == added &&
         snapshot.summary_count("deleted-data-files").value_or(0) == 0;
}

std::vector<std::int64_t> picked_from(const TableMetadata& table, const Snapshot& snapshot) {
  std::vector<std::int64_t> ids;
  for (const Snapshot* pick = &snapshot; pick != nullptr;) {
    const std::size_t known = ids.size();
    for (const char* key : {"source-snapshot-id", first_source_key}) {
      const auto id = find_property(pick->summary, key).and_then(parse_integer);
      if (id && !std::ranges::contains(ids, *id)) ids.push_back(*id);
    }
    pick = ids.size() > known ? table.find_snapshot(ids.back()) : nullptr;
  }
  return ids;
}

RefChange plan_fast_forward(const TableMetadata& table, const std::string& branch, const std::string& to) {
  RefChange change{.name = branch, .before = branch_named(table, branch)};
  const Snapshot& target = snapshot_named(table, to);
  if (change.before && !descends_from(table, &target, change.before->snapshot_id)) {
    throw Error(ErrorKind::invalid,
                fmt::format("'{}' has commits that '{}' lacks, which a fast-forward would lose; or the "
                            "snapshots between them have expired",
                            branch, to),
                "An append can be published with `icekeel ref cherry-pick`. Otherwise write it again, on a "
                "new branch.");
  }
  change.after = change.before.value_or(SnapshotRef{});
  change.after->snapshot_id = target.id;
  return change;
}

void check_sink_reaches(const table::Table& table, const RefChange& fast_forward) {
  const Snapshot* target = table.metadata.find_snapshot(fast_forward.after.value().snapshot_id);
  const auto upsert = table::find_last_upsert(table, target);
  if (!upsert) return;
  const Snapshot* head = table.metadata.find_snapshot(
      fast_forward.before.transform([](const SnapshotRef& ref) { return ref.snapshot_id; }));
  const std::set<int> missed_now =
      head != nullptr ? table::missed_specs(table, *upsert, *head) : std::set<int>();
  if (std::ranges::includes(missed_now, table::missed_specs(table, *upsert, *target))) return;
  throw Error(ErrorKind::invalid,
              "the table is upserted, and that branch has rows under a partition spec that the sink's "
              "deletes would miss",
              "Write them again with `icekeel load`, which uses the sink's spec.");
}

CherryPick plan_cherry_pick(const table::Table& table, const std::string& source, const std::string& onto,
                            Workers& workers) {
  const TableMetadata& metadata = table.metadata;
  const Snapshot& picked = snapshot_named(metadata, source);
  const Snapshot* head = metadata.find_snapshot(
      branch_named(metadata, onto).transform([](const SnapshotRef& ref) { return ref.snapshot_id; }));
  if (metadata.refs.contains(source)) check_is_only_commit(metadata, picked, head, source);
  const char* const other_way = head == nullptr || descends_from(metadata, &picked, head->id)
                                    ? "Publish it with `icekeel ref fast-forward`."
                                    : "Write it again, on a new branch.";
  const auto refuse_kind = [&] {
    throw Error(ErrorKind::unsupported,
                fmt::format("snapshot {} does more than add rows, so it cannot be cherry-picked", picked.id),
                other_way);
  };
  if (picked.operation != Operation::append) refuse_kind();
  if (const auto write = find_property(picked.summary, replacing_write_key)) {
    throw Error(
        ErrorKind::unsupported,
        fmt::format(
            "snapshot {} was written by `{}`, so a cherry-pick could duplicate rows that it should replace",
            picked.id, *write),
        other_way);
  }

  CherryPick pick{picked.id,
                  {.branch = onto, .summary = {{"source-snapshot-id", std::to_string(picked.id)}}}};
  if (const auto wap_id = find_property(picked.summary, "wap.id"))
    pick.change.summary["published-wap-id"] = *wap_id;
  const std::vector<std::int64_t> sources = picked_from(metadata, picked);
  if (!sources.empty()) pick.change.summary[first_source_key] = std::to_string(sources.back());
  check_not_loaded_again(table, picked, sources.empty() ? picked.id : sources.back());
  if (const auto bookmark = find_property(picked.summary, bookmark_summary_key))
    pick.change.summary[bookmark_summary_key] = *bookmark;
  std::set<std::string> paths;
  for (const ManifestFile& manifest : table::read_manifests(table, picked, Summaries::skip)) {
    if (manifest.added_snapshot_id.value_or(picked.id) != picked.id) continue;
    table::for_each_entry(
        table, manifest, table::spec_of(table, manifest), Details::read, [&](const ManifestEntry& entry) {
          if (entry.origin.snapshot_id != picked.id || entry.origin.status == EntryStatus::existing) return;
          if (!entry.origin.is_live() || entry.file.content != FileContent::data) refuse_kind();
          paths.insert(entry.file.path);
          pick.change.added.push_back({entry.file, manifest.spec_id});
        });
  }
  if (const auto published = find_published(table, head, picked, paths, workers))
    throw Error(ErrorKind::invalid, *published);
  check_sink_reaches(table, head, pick.change.added);
  pick.change.find_conflict = [&workers, picked, paths, checked = head != nullptr ? head->id : 0](
                                  const table::Table& current,
                                  const Snapshot* now) -> std::optional<std::string> {
    if (current.metadata.find_snapshot(picked.id) == nullptr)
      return fmt::format("snapshot {} has expired", picked.id);
    return now == nullptr || now->id == checked ? std::nullopt
                                                : find_published(current, now, picked, paths, workers);
  };
  return pick;
}

}  // namespace icekeel::edit
