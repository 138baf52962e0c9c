#include "repair/storage/orphans.h"

#include <algorithm>
#include <ranges>

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "io/temporary_name.h"
#include "repair/storage/metadata_files.h"
#include "repair/storage/removal.h"
#include "repair/storage/requests.h"

namespace icekeel {
namespace {

/// Each file's location, with its size and its time of modification.
using Listing = Spool;
/// In place of the size, where both are looked up only if the file turns out to be unused.
constexpr std::int64_t not_looked_at = -1;

std::vector<ObjectInfo> list_quickly(const Store& store, const std::string& folder) {
  auto objects = store.list_names(folder);
  if (!objects) return store.list_deep(folder);
  for (ObjectInfo& object : *objects) object.size_bytes = not_looked_at;
  return *std::move(objects);
}

/// Whether cleaners pass over it, or over a folder on the way to it.
bool is_hidden(const TableMetadata& table, const ObjectInfo& object) {
  if (!object.name.empty() && !is_hidden_name(object.name) && !object.name.contains('/')) return false;
  const std::vector<std::string> parts = split(object.name, '/');
  return std::ranges::any_of(parts, [&](const std::string& part) {
    const auto names_it = [&](const PartitionField& field) { return part.starts_with(field.name + "="); };
    const auto has_field = [&](const PartitionSpec& spec) {
      return std::ranges::any_of(spec.fields, names_it);
    };
    const bool is_folder = object.is_folder || &part != &parts.back();
    // Nothing else would ever remove what a killed run was writing.
    if (!is_folder && is_temporary_name(part)) return false;
    return part.empty() ||
           (is_hidden_name(part) && !(is_folder && std::ranges::any_of(table.specs, has_field)));
  });
}

/// Links are neither followed nor listed: what they lead to may be anyone's.
void list_files(const Table& table, Workers& workers, Listing& files) {
  for (std::vector<std::string> folders = {table.metadata.location}; !folders.empty();) {
    std::vector<std::string> below;
    request_workers(table, workers)
        .map_in_order(
            folders.size(),
            [&](std::size_t i) {
              check_interrupt();
              return in_file("folder", folders[i], [&] { return list_quickly(*table.store, folders[i]); });
            },
            [&](std::size_t i, const std::vector<ObjectInfo>& objects) {
              for (const ObjectInfo& object : objects) {
                if (is_hidden(table.metadata, object) || object.is_link) continue;
                std::string location = child_of(folders[i], object.name);
                object.is_folder ? below.push_back(std::move(location))
                                 : files.add({location, object.size_bytes, object.modified_ms});
              }
            });
    folders = std::move(below);
  }
}

[[noreturn]] void refuse(const std::string& cause, std::string next_step) {
  throw Error(ErrorKind::unsupported, "orphans cannot be told from live files: " + cause,
              std::move(next_step));
}

/// A version after the catalog's is a commit under way, or the work of another catalog on the same files.
void include_later_version(const Table& table, const std::string& location, Reach& reach) {
  with_context(fmt::format("{} is newer than the catalog's version", base_name(location)), [&] {
    const Table later = at_version(table, read_metadata_file(*table.store, location));
    std::vector<const Snapshot*> snapshots;
    for (const Snapshot& snapshot : later.metadata.snapshots) snapshots.push_back(&snapshot);
    reach.include(later, snapshots);
    for (const auto* files : {&later.metadata.statistics, &later.metadata.partition_statistics}) {
      for (const StatisticsFile& file : *files) reach.include_file(file.path);
    }
    for (const MetadataLogEntry& entry : later.metadata.metadata_log) reach.include_file(entry.file);
  });
}

/// Every metadata file under the location, however recent, must be this table's and in one of its folders.
void examine_metadata(const Table& table, const Listing& files, Reach& reach) {
  RealNames names(table.store);
  const auto folder_of = [&](std::string_view location) {
    return std::string(parent_of(names.of(location)));
  };
  std::set<std::string> own = {table.store->resolve(metadata_folder(table.metadata)),
                               table.store->resolve(child_of(table.metadata.location, "metadata")),
                               folder_of(table.metadata_location)};
  for (const MetadataLogEntry& entry : table.metadata.metadata_log) own.insert(folder_of(entry.file));
  const auto current = any_version(base_name(table.metadata_location));
  std::multimap<std::int64_t, std::string> later;
  std::vector<std::pair<std::string, bool>> doubtful;
  files.for_each([&](const Spool::Record& file) {
    if (!is_metadata_name(base_name(file.bytes))) return;
    const bool is_at_home = own.contains(folder_of(file.bytes));
    if (!is_at_home || !reach.uses(file.bytes)) doubtful.emplace_back(file.bytes, is_at_home);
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
        if (const auto version = any_version(base_name(location)); current && version > current) {
          reach.include_file(location);
          if (owner == Owner::this_table) later.emplace(*version, location);
        }
      });
  if (later.empty()) return;
  for (const auto& [version, location] : later) {
    if (version == later.rbegin()->first) include_later_version(table, location, reach);
  }
}

/// Under a changed host, scheme or prefix, live files look like orphans.
[[noreturn]] void refuse_alias(std::string_view used, std::string_view listed) {
  refuse(fmt::format("the table uses {}, which may be {} under another name", used, listed),
         "If they are one file, pass --remap OLD=NEW with the two prefixes.");
}

void check_is_not_lost(std::string_view unused, const Reach& reach) {
  if (!reach.has_lost_namesake(unused)) return;
  reach.lost().for_each([&](const Spool::Record& used) {
    if (base_name(used.bytes) == base_name(unused)) refuse_alias(used.bytes, unused);
  });
}

/// `unused` holds paths from the table's location, each with its first slash.
void check_none_is_outside(const Table& table, const NameSet& unused, const Reach& reach) {
  reach.outside().for_each([&](const Spool::Record& used) {
    for (std::size_t slash = used.bytes.find('/'); slash != std::string_view::npos;
         slash = used.bytes.find('/', slash + 1)) {
      const std::string_view ending = used.bytes.substr(slash);
      if (unused.contains(ending))
        refuse_alias(used.bytes, child_of(table.metadata.location, ending.substr(1)));
    }
  });
}

Orphans search(const Step& step, const Table& table, const RepairContext& context, Reach& reach) {
  // The clock is read before the listing, and the table after it, so that what a writer adds meanwhile is
  // either recent or known.
  const std::int64_t cutoff_ms = context.commit.clock() - std::max<std::int64_t>(step.orphan_min_age_ms, 0);
  Listing files;
  list_files(table, context.resources.workers, files);
  const Table current = reload_same(table);
  reach.follow(current);
  examine_metadata(current, files, reach);

  Orphans orphans;
  NameSet unused(context.resources.memory_bytes / 16);
  files.for_each([&](const Spool::Record& file) {
    auto [location, size_bytes, modified_ms] = file;
    if (reach.uses(location)) return;
    if (size_bytes == not_looked_at) {
      const auto object = in_file("file", location, [&] { return table.store->stat(location); });
      if (!object || object->is_link || object->is_folder) return;
      std::tie(size_bytes, modified_ms) = std::pair(object->size_bytes, object->modified_ms);
    }
    check_is_not_lost(location, reach);
    unused.insert(*strip_folder(location, current.metadata.location));
    if (modified_ms > cutoff_ms) {
      orphans.recent += {1, size_bytes};
    } else if (orphans.files.size() < most_recorded_files(context.resources) ||
               is_metadata_name(base_name(location))) {
      orphans.files.push_back({std::string(location), size_bytes});
    } else {
      ++orphans.left_for_later;
    }
  });
  check_none_is_outside(current, unused, reach);
  std::ranges::sort(orphans.files, {}, &RecordedFile::location);
  // Writers of path-based tables rely on old versions going oldest first.
  const auto others = std::ranges::stable_partition(
      orphans.files, [](const RecordedFile& file) { return is_metadata_name(base_name(file.location)); });
  std::ranges::stable_sort(orphans.files.begin(), others.begin(), {},
                           [](const RecordedFile& file) { return any_version(base_name(file.location)); });
  return orphans;
}

std::string find_refusal(const Step& step, const Table& table) {
  return step.shares_folder ? "another table keeps its files in the same folder"
                            : removal_refusal(table.metadata);
}

}  // namespace

std::int64_t Orphans::bytes() const {
  return std::ranges::fold_left(files | std::views::transform(&RecordedFile::size_bytes), std::int64_t{0},
                                std::plus());
}

Orphans find_orphans(const Step& step, const Table& table, const RepairContext& context) {
  if (const std::string refusal = find_refusal(step, table); !refusal.empty())
    throw Error(ErrorKind::unsupported, "orphans are not looked for: " + refusal);
  Reach reach(table, context.resources);
  return search(step, table, context, reach);
}

StepResult run_orphans(const Step& step, const Table& table, const RepairContext& context) {
  if (std::string refusal = find_refusal(step, table); !refusal.empty())
    return {.status = StepStatus::skipped, .reason = std::move(refusal)};
  QuarantineRecord record = new_record(table, Action::orphans, context.quarantine, context.commit.clock());
  StepResult result;
  // First, so that the files of an interrupted expiry stay with the record of their snapshots.
  add_removal(tend_quarantine(table, context), result);
  if (result.failure) return result;

  Removal removal;
  try {
    Reach reach(table, context.resources);
    Orphans orphans = search(step, table, context, reach);
    result.details["recent_files_spared"] = orphans.recent.files;
    if (orphans.recent.files > 0) {
      result.notes.push_back(fmt::format("Spared {} newer than {}, which a writer may be about to commit.",
                                         counted(orphans.recent.files, "unused file"),
                                         format_duration(step.orphan_min_age_ms)));
    }
    if (orphans.left_for_later > 0) {
      result.notes.push_back(fmt::format("--memory has no room for a record of {}; run it again to go on.",
                                         counted(orphans.left_for_later, "more orphan")));
    }
    if (orphans.files.empty()) return result;
    record.files = std::move(orphans.files);
    open_record(table, record);
    remove_unused(table, record, reach, context, removal);
    describe_record(table, record, removal.quarantined, result);
  } catch (const Error& error) {
    removal.failures.push_back(error);
  }
  add_removal(removal, result);
  return result;
}

}  // namespace icekeel
