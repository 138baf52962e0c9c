#include "maintain/storage/orphans.h"

#include <algorithm>
#include <ranges>

#include "base/json/json.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "maintain/storage/reachability/listing.h"
#include "maintain/storage/reachability/metadata_files.h"
#include "maintain/storage/reachability/own_folders.h"
#include "maintain/storage/reachability/pending_files.h"
#include "maintain/storage/removal/refusal.h"
#include "maintain/storage/removal/removal.h"
#include "maintain/storage/requests.h"

namespace icekeel::maintain {
namespace {

/// A result lists at most this many foreign files.
constexpr std::size_t max_foreign_names = 1000;

[[noreturn]] void refuse(const std::string& cause, std::string next_step) {
  throw Error(ErrorKind::unsupported, "orphans cannot be told from live files: " + cause,
              std::move(next_step));
}

/// A metadata file newer than the catalog's is a commit in progress, or was written through another catalog
/// that shares the files.
void include_later_version(const table::Table& table, const std::string& location,
                           ReachableFiles& reachable) {
  with_context(fmt::format("{} is newer than the catalog's version", io::base_name(location)), [&] {
    const table::Table later = table::at_version(table, catalog::read_metadata_file(*table.store, location));
    std::vector<const Snapshot*> snapshots;
    for (const Snapshot& snapshot : later.metadata.snapshots) snapshots.push_back(&snapshot);
    reachable.include(later, snapshots);
    for (const auto* files : {&later.metadata.statistics, &later.metadata.partition_statistics}) {
      for (const StatisticsFile& file : *files) reachable.include_file(file.path);
    }
    for (const MetadataLogEntry& entry : later.metadata.metadata_log) reachable.include_file(entry.file);
  });
}

/// Every metadata file under the location, however recent, must be this table's and in one of its folders.
void examine_metadata(const table::Table& table, const rows::Spool& files, ReachableFiles& reachable) {
  RealNames names(table.store);
  const auto folder_of = [&](std::string_view location) {
    return std::string(io::parent_of(names.of(location)));
  };
  std::set<std::string> own = {table.store->resolve(catalog::metadata_folder(table.metadata)),
                               table.store->resolve(catalog::default_metadata_folder(table.metadata)),
                               folder_of(table.metadata_location)};
  for (const MetadataLogEntry& entry : table.metadata.metadata_log) own.insert(folder_of(entry.file));
  const auto current = catalog::any_version(io::base_name(table.metadata_location));
  std::multimap<std::int64_t, std::string> later;
  std::vector<std::pair<std::string, bool>> doubtful;
  files.for_each([&](const rows::Spool::Record& file) {
    if (!catalog::is_metadata_name(io::base_name(file.bytes))) return;
    const bool is_at_home = own.contains(folder_of(file.bytes));
    if (!is_at_home || !reachable.uses(file.bytes)) doubtful.emplace_back(file.bytes, is_at_home);
  });
  const auto find_owner = [&](std::size_t i) {
    return doubtful[i].second ? owner_of_metadata(table, doubtful[i].first) : Owner::another_table;
  };
  map_requests(
      *table.store, table.metadata.location, doubtful.size(), find_owner, [&](std::size_t i, Owner owner) {
        const std::string& location = doubtful[i].first;
        if (owner == Owner::another_table) {
          refuse(
              fmt::format("{} belongs to another table, which shares this one's location", location),
              "Give each table a folder of its own. If that table was dropped, delete its metadata files.");
        }
        if (const auto version = catalog::any_version(io::base_name(location));
            current && version > current) {
          reachable.include_file(location);
          if (owner == Owner::this_table) later.emplace(*version, location);
        }
      });
  if (later.empty()) return;
  for (const auto& [version, location] : later) {
    if (version == later.rbegin()->first) include_later_version(table, location, reachable);
  }
}

/// After a change of host, scheme or prefix, live files look like orphans.
[[noreturn]] void refuse_alias(std::string_view used, std::string_view listed) {
  refuse(fmt::format("the table uses {}, which may be {} under another name", used, listed),
         "If they are one file, pass --remap OLD=NEW with the two prefixes.");
}

void check_is_not_lost(std::string_view unused, const ReachableFiles& reachable) {
  if (!reachable.has_missing_file_of_same_name(unused)) return;
  reachable.lost().for_each([&](const rows::Spool::Record& used) {
    if (io::base_name(used.bytes) == io::base_name(unused)) refuse_alias(used.bytes, unused);
  });
}

/// `unused` holds paths relative to the table's location, each with a leading slash.
void check_none_is_outside(const table::Table& table, const NameSet& unused,
                           const ReachableFiles& reachable) {
  reachable.outside().for_each([&](const rows::Spool::Record& used) {
    for (std::size_t slash = used.bytes.find('/'); slash != std::string_view::npos;
         slash = used.bytes.find('/', slash + 1)) {
      const std::string_view ending = used.bytes.substr(slash);
      if (unused.contains(ending))
        refuse_alias(used.bytes, io::child_of(table.metadata.location, ending.substr(1)));
    }
  });
}

/// Adds each file that still exists to `found`, with the size and time that the store gives for it now.
void look_at_each(const table::Table& table, const std::vector<std::string>& locations, rows::Spool& found) {
  const auto look = [&](std::size_t i) {
    return in_file("file", locations[i], [&] { return table.store->stat(locations[i]); });
  };
  map_requests(*table.store, table.metadata.location, locations.size(), look,
               [&](std::size_t i, const std::optional<io::ObjectInfo>& object) {
                 if (object && !object->is_link && !object->is_folder)
                   found.add({locations[i], object->size_bytes, object->modified_ms});
               });
}

/// The listed files that the table does not use, each with its size and its time of modification.
rows::Spool unused_in(const TableListing& listing, const table::Table& table, ReachableFiles& reachable,
                      const Resources& resources) {
  constexpr std::size_t files_per_batch = 1000;
  rows::Spool unused;
  std::vector<std::string> unfetched;
  listing.files().for_each([&](const rows::Spool::Record& file) {
    if (reachable.uses(file.bytes)) return;
    file.first == size_not_fetched ? void(unfetched.emplace_back(file.bytes)) : unused.add(file);
    if (unfetched.size() == files_per_batch) look_at_each(table, std::exchange(unfetched, {}), unused);
  });
  look_at_each(table, unfetched, unused);
  NameSet paths(resources.memory_bytes / 16);
  unused.for_each([&](const rows::Spool::Record& file) {
    check_is_not_lost(file.bytes, reachable);
    paths.insert(*io::strip_folder(file.bytes, table.metadata.location));
  });
  check_none_is_outside(table, paths, reachable);
  return unused;
}

/// Writers of path-based tables rely on old metadata files being deleted oldest first.
void put_in_order(std::vector<table::RecordedFile>& files) {
  std::ranges::sort(files, {}, &table::RecordedFile::location);
  const auto others = std::ranges::stable_partition(files, [](const table::RecordedFile& file) {
    return catalog::is_metadata_name(io::base_name(file.location));
  });
  std::ranges::stable_sort(files.begin(), others.begin(), {}, [](const table::RecordedFile& file) {
    return catalog::any_version(io::base_name(file.location));
  });
}

Orphans search(const plan::Step& step, const table::Table& table, const RepairContext& context,
               ReachableFiles& reachable) {
  // The clock is read before the listing, and the table after it, so that a concurrently added file is either
  // recent or referenced.
  const std::int64_t now_ms = context.orphans_as_of_ms.value_or(context.resources.clock());
  const std::int64_t cutoff_ms = now_ms - std::max<std::int64_t>(step.orphan_min_age_ms, 0);
  const TableListing listing(table, context.listed_files, context.resources);
  if (context.listed_files != nullptr && listing.files_from_list() == 0) {
    throw Error(ErrorKind::not_found,
                fmt::format("--file-list names no file under {}", table.metadata.location),
                "Give each file's whole location, and check that the list covers this table.");
  }
  const table::Table current = reload_same(table);
  reachable.follow(current);
  examine_metadata(current, listing.files(), reachable);
  const rows::Spool unused = unused_in(listing, current, reachable, context.resources);
  PendingFiles pending(current, step.thresholds, now_ms);
  unused.for_each([&](const rows::Spool::Record& file) { pending.add_listed(file.bytes); });
  const NameSet waiting =
      waiting_names(current, table::read_records(current).records, context.resources.memory_bytes / 16);
  RealNames names(current.store);

  // A writer of a path-based table would commit into a gap between versions, where no reader looks.
  bool has_waiting_version = false;
  unused.for_each([&](const rows::Spool::Record& file) {
    if (catalog::path_version(io::base_name(file.bytes)) && waiting.contains(names.of(file.bytes)))
      has_waiting_version = true;
  });

  // A list may leave out the metadata of a table that is nested in this one, or pass through a link.
  OwnFolders own_folders(current);
  Orphans orphans{.hidden_foreign_name = listing.hidden_foreign_name()};
  unused.for_each([&](const rows::Spool::Record& file) {
    const auto [location, size_bytes, modified_ms] = file;
    if (waiting.contains(names.of(location))) return;
    if (listing.is_in_other_format(location) || own_folders.is_adopted(location) ||
        (context.listed_files != nullptr && !own_folders.hold(location)) ||
        (!context.removes_foreign_files && !listing.is_icebergs(location))) {
      orphans.foreign += {1, size_bytes};
      if (orphans.foreign_files.size() < max_foreign_names)
        orphans.foreign_files.push_back({std::string(location), size_bytes});
    } else if (modified_ms > cutoff_ms ||
               (has_waiting_version && catalog::path_version(io::base_name(location)))) {
      orphans.recent += {1, size_bytes};
    } else if (pending.has(location, modified_ms)) {
      orphans.pending += {1, size_bytes};
    } else if (orphans.files.size() < max_recorded_files(context.resources) ||
               catalog::is_metadata_name(io::base_name(location))) {
      orphans.files.push_back({std::string(location), size_bytes});
    } else {
      ++orphans.left_for_later;
    }
  });
  put_in_order(orphans.files);
  put_in_order(orphans.foreign_files);
  return orphans;
}

constexpr std::string_view folder_is_shared = "another table keeps its files in the same folder";

}  // namespace

std::int64_t Orphans::bytes() const {
  return std::ranges::fold_left(files | std::views::transform(&table::RecordedFile::size_bytes),
                                std::int64_t{0}, std::plus());
}

Json files_json(const std::vector<table::RecordedFile>& files) {
  Json json = Json::array();
  for (const table::RecordedFile& file : files)
    json.push_back({{"location", file.location}, {"size_bytes", file.size_bytes}});
  return json;
}

Json kept_files_json(const Orphans& orphans) {
  return {{"recent_files_spared", orphans.recent.files},
          {"pending_files_spared", orphans.pending.files},
          {"foreign_files_spared", orphans.foreign.files},
          {"foreign_files", files_json(orphans.foreign_files)}};
}

std::vector<std::string> kept_files_notes(const Orphans& orphans) {
  std::vector<std::string> notes;
  if (orphans.pending.files > 0) {
    notes.push_back(
        fmt::format("Kept {} that a stopped Flink job or Kafka connector would commit when it restarts. If "
                    "it will never restart, pass --threshold forget-writers-after=AGE.",
                    counted(orphans.pending.files, "file")));
  }
  if (orphans.foreign.files > 0) {
    notes.push_back(
        fmt::format("Left {} ({}) that no Iceberg writer would have made, such as {}. --json lists them, and "
                    "`icekeel orphans --include-foreign` removes them.",
                    counted(orphans.foreign.files, "foreign file"), format_bytes(orphans.foreign.bytes),
                    orphans.foreign_files.front().location));
  }
  return notes;
}

Orphans find_orphans(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  const auto refusal = step.shares_folder ? RemovalRefusal{std::string(folder_is_shared)}
                                          : find_removal_refusal(table, /*has_neighbour=*/false);
  if (refusal)
    throw Error(ErrorKind::unsupported, "orphans are not looked for: " + refusal->reason, refusal->next_step);
  ReachableFiles reachable(table, context.resources);
  return search(step, table, context, reachable);
}

StepResult run_orphans(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  if (step.shares_folder) return {.status = StepStatus::skipped, .reason = std::string(folder_is_shared)};
  table::QuarantineRecord record =
      new_record(table, policy::Action::orphans, context.quarantine, context.resources.clock());
  StepResult result;
  // This comes first, so that the files of an interrupted expiry stay in the record of their snapshots.
  add_removal(process_quarantine(table, context), result);
  if (result.failure) return result;

  Removal removal;
  try {
    ReachableFiles reachable(table, context.resources);
    Orphans orphans = search(step, table, context, reachable);
    result.details->update(kept_files_json(orphans));
    result.notes.append_range(kept_files_notes(orphans));
    if (orphans.recent.files > 0) {
      result.notes.push_back(fmt::format("Kept {} newer than {}, which a writer may be about to commit.",
                                         counted(orphans.recent.files, "unused file"),
                                         format_duration(step.orphan_min_age_ms)));
    }
    if (orphans.left_for_later > 0) {
      result.notes.push_back(
          fmt::format("--memory has no room for a record of {}; run the command again to continue.",
                      counted(orphans.left_for_later, "more orphan")));
    }
    if (orphans.files.empty()) return result;
    record.files = std::move(orphans.files);
    open_record(table, record);
    remove_unused(table, record, reachable, context, removal);
    describe_record(table, record, removal.quarantined, result);
  } catch (const Error& error) {
    removal.failures.push_back(error);
  }
  add_removal(removal, result);
  return result;
}

}  // namespace icekeel::maintain
