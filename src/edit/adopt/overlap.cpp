#include "edit/adopt/overlap.h"

#include <ranges>
#include <set>

#include "base/bytes.h"
#include "base/text.h"
#include "edit/journal/lineage.h"
#include "edit/merge/merge_record.h"
#include "edit/publish.h"
#include "format/history.h"
#include "io/location.h"
#include "table/manifests.h"
#include "table/scan_planner.h"

namespace icekeel::edit {
namespace {

constexpr const char* adopt_bookmark = "adopt";
constexpr const char* replacing_adoption = "adopt --replace";

LoadedInput adoption_record(const input::InputSource& source) {
  std::string partition;
  for (const input::FolderValue& value : source.folder_values)
    append_counted(partition, value.text ? value.name + "=" + *value.text : value.name);
  return {source.location, source.size_bytes, source.modified_ms, to_hex(partition)};
}

[[noreturn]] void refuse_changed_source(std::string_view file, std::string_view how) {
  throw Error(ErrorKind::usage,
              fmt::format("{} was adopted, and {}, so adding files could repeat or lose rows", file, how),
              "Adopt into a new table, which loses nothing. Or pass --replace, which discards every row that "
              "Hive does not have "
              "now. If Hive deleted old files and moved or merged none, and the table has compacted their "
              "rows, run: icekeel bookmark trim TABLE adopt");
}

[[noreturn]] void refuse_overlap(std::string cause) {
  throw Error(
      ErrorKind::usage, std::move(cause),
      "Pass --replace to replace all the table's rows with the Hive table's. If the table has none of "
      "the rows to add, pass --allow-overlap.");
}

bool has_data_files(const Destination& destination, const Resources& resources) {
  return !table::ScanPlanner(destination.table, destination.head(), {}, resources.workers)
              .next_tasks()
              .empty();
}

/// A compaction may since have copied the rows of such a file, so the head alone does not show it.
void check_never_imported(const Destination& destination, const std::vector<table::PlacedFile>& added) {
  const table::Table& table = destination.table;
  std::set<std::string_view> names;
  std::set<std::string> places;
  for (const table::PlacedFile& placed : added) {
    names.insert(io::base_name(placed.file.path));
    places.insert(table.store->resolve(placed.file.path));
  }
  const auto check = [&](const ManifestEntry& entry) {
    const std::string& path = entry.file.path;
    if (names.contains(io::base_name(path)) && places.contains(table.store->resolve(path)))
      refuse_overlap(fmt::format("{} has been in the table before, which may still have its rows", path));
  };
  std::set<std::string> seen;
  for (const Snapshot* snapshot : ancestors(table.metadata, destination.head())) {
    // No row from before a replacement is left.
    if (find_property(snapshot->summary, replacing_write_key) == replacing_adoption) return;
    for (const ManifestFile& manifest : table::read_manifests(table, *snapshot, Summaries::skip)) {
      if (!seen.insert(manifest.path).second) continue;
      table::for_each_entry(table, manifest, table::spec_of(table, manifest), Details::skip, check);
    }
  }
}

}  // namespace

AdoptedFiles open_adopted_files(Destination& destination, bool starts_afresh) {
  Bookmark bookmark = starts_afresh ? empty_bookmark(destination.table.metadata, adopt_bookmark)
                                    : read_bookmark(destination.table, adopt_bookmark);
  check_no_entry_waits(destination.table, destination.branch, bookmark);
  std::vector<bool> counts = entries_on(destination.table, destination.branch, bookmark.journal);
  AdoptedFiles adopted;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (!counts[i]) continue;
    for (const LoadedInput& file : parse_inputs(bookmark.journal.entries[i].contents))
      adopted.emplace(file.location, file);
  }
  destination.bookmark_name = adopt_bookmark;
  destination.bookmark = {fmt::format("the bookmark '{}'", adopt_bookmark), std::move(bookmark.journal),
                          std::move(counts)};
  return adopted;
}

void record_adopted_files(Destination& destination, const std::vector<input::InputSource>& sources) {
  const std::vector<LoadedInput> records(std::from_range, sources | std::views::transform(adoption_record));
  destination.bookmark.value().contents = write_inputs(records);
}

bool has_any_in(const AdoptedFiles& adopted, std::string_view folder) {
  const std::string prefix = fmt::format("{}{}", folder, folder.ends_with('/') ? "" : "/");
  const auto first = adopted.lower_bound(prefix);
  return first != adopted.end() && first->first.starts_with(prefix);
}

void check_still_listed(const AdoptedFiles& adopted, const std::vector<input::InputSource>& listed) {
  std::map<std::string_view, const input::InputSource*> by_location;
  for (const input::InputSource& source : listed) by_location.emplace(source.location, &source);
  for (const auto& [location, then] : adopted) {
    const auto found = by_location.find(location);
    if (found == by_location.end()) refuse_changed_source(location, "is not among the Hive table's files");
    const LoadedInput now = adoption_record(*found->second);
    if (now.size_bytes != then.size_bytes || now.modified_ms != then.modified_ms)
      refuse_changed_source(location, "has been overwritten");
    if (now.hash != then.hash) refuse_changed_source(location, "is now in another partition");
  }
}

void check_no_overlap(const Destination& destination, const AdoptedFiles& adopted,
                      const std::vector<table::PlacedFile>& added, const Resources& resources) {
  if (adopted.empty() && has_data_files(destination, resources))
    refuse_overlap(
        "the table has rows of which the bookmark has no record, and the Hive table's files may repeat them");
  if (!adopted.empty()) check_never_imported(destination, added);
}

std::vector<table::PlacedFile> live_files(const Destination& destination, const Resources& resources) {
  table::ScanPlanner planner(destination.table, destination.head(), {}, resources.workers);
  std::vector<table::PlacedFile> files;
  for (table::ScanTask& task : planner.all_tasks()) files.push_back(std::move(task.data));
  for (std::uint32_t i = 0; i < planner.delete_files(); ++i) files.push_back(planner.delete_file(i));
  return files;
}

table::CommitResult commit_replacement(const Destination& destination, std::vector<table::PlacedFile> live,
                                       std::vector<table::PlacedFile> added, const Resources& resources) {
  table::SnapshotChange change{.operation = Operation::overwrite,
                               .added = std::move(added),
                               .removed = std::move(live),
                               .summary = {{replacing_write_key, replacing_adoption}}};
  change.find_conflict = [&](const table::Table&, const Snapshot* head) -> std::optional<std::string> {
    const Snapshot* planned = destination.head();
    if (head == nullptr ? planned == nullptr : planned != nullptr && head->id == planned->id)
      return std::nullopt;
    return "another writer changed the table";
  };
  table::NewFiles written(destination.table);
  complete_change(change, destination, records_of_overwrite(destination, /*is_whole=*/true));
  return table::commit_snapshot(destination.table, change, written, resources);
}

}  // namespace icekeel::edit
