#include "table/ownership/forks.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/cancellation.h"
#include "base/units.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "table/folders.h"

namespace icekeel::table {
namespace {

/// Names of metadata files, by their number.
using Versions = std::multimap<std::int64_t, std::string>;

std::optional<TableMetadata> read_version(const io::Store& store, const std::string& location) {
  check_cancelled();
  try {
    return catalog::read_metadata_file(store, location).metadata;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::invalid) throw;
    return std::nullopt;
  }
}

/// The versions that led to a table's current one, as far back as they are known.
class OwnVersions {
 public:
  explicit OwnVersions(const Table& table)
      : store_(*table.store), oldest_{table.metadata.last_updated_ms, table.metadata_location} {
    names_.emplace(io::base_name(table.metadata_location));
    add_log(table.metadata.metadata_log);
  }

  /// Each version logs its predecessors, so one read goes back by the length of the metadata log.
  void reach_back_to(std::int64_t version) {
    for (std::size_t known = 0; oldest_version() > version && known < names_.size();) {
      known = names_.size();
      if (const auto earlier = read_version(store_, oldest_.file)) add_log(earlier->metadata_log);
    }
  }

  bool has(std::string_view location) const { return names_.contains(io::base_name(location)); }
  std::int64_t oldest_version() const {
    return catalog::any_version(io::base_name(oldest_.file)).value_or(0);
  }

  /// Whether that version is certainly not one of the table's own. Nothing is known about a version older
  /// than all the known ones.
  bool excludes(const MetadataLogEntry& entry) const {
    if (has(entry.file) || entry.timestamp_ms < oldest_.timestamp_ms) return false;
    // Java lets the clocks of a table's writers differ by a minute.
    return catalog::any_version(io::base_name(entry.file)) >= oldest_version() ||
           entry.timestamp_ms > oldest_.timestamp_ms + minute_ms;
  }

 private:
  void add_log(const std::vector<MetadataLogEntry>& log) {
    if (!log.empty() && !has(log.front().file) &&
        log.front().timestamp_ms <= oldest_.timestamp_ms + minute_ms)
      oldest_ = log.front();
    for (const MetadataLogEntry& entry : log) names_.emplace(io::base_name(entry.file));
  }

  const io::Store& store_;
  MetadataLogEntry oldest_;
  std::set<std::string, std::less<>> names_;
};

Versions list_versions(const io::Store& store, const std::string& folder) {
  auto files = in_file("folder", folder, [&] {
    auto names = store.list_names(folder);
    return names ? *std::move(names) : store.list(folder);
  });
  Versions versions;
  for (io::ObjectInfo& file : files) {
    if (const auto version = catalog::any_version(file.name))
      versions.emplace(*version, std::move(file.name));
  }
  return versions;
}

/// Chooses the files that are worth reading, by name alone. A table's own old versions have one file for each
/// number, and are contiguous with its metadata log.
Versions find_suspects(const Versions& versions, const OwnVersions& own) {
  Versions strays;
  for (const auto& file : versions) {
    if (!own.has(file.second)) strays.insert(file);
  }
  Versions suspects;
  for (const auto& [version, name] : strays) {
    const bool is_out_of_place =
        version >= own.oldest_version() || versions.count(version) > 1 || !versions.contains(version + 1);
    if (is_out_of_place && strays.contains(version - 1)) suspects.emplace(version, name);
  }
  return suspects;
}

/// Whether `stray` comes from a different history, judged by its snapshots alone. This evidence outlasts the
/// metadata log.
bool has_other_snapshots(const TableMetadata& table, const TableMetadata& stray) {
  const Snapshot* head = stray.current_snapshot();
  if (head == nullptr || table.find_snapshot(head->id) != nullptr) return false;
  // One history uses each sequence number only once.
  if (head->sequence_number > 0)
    return std::ranges::contains(table.snapshots, head->sequence_number, &Snapshot::sequence_number);
  return !table.snapshot_log.empty() && table.snapshot_log.front().timestamp_ms < head->timestamp_ms;
}

}  // namespace

std::string version_sign(std::string_view location) {
  return fmt::format("version {}", io::base_name(location));
}

std::optional<OtherOwner> find_fork(const Table& table, const std::set<std::string>& dismissed) {
  // Without a catalog, each number has one file, and the highest is the current one.
  if (table.operations->traits.identity.empty()) return std::nullopt;
  const std::string folder = catalog::metadata_folder(table.metadata);
  const Versions versions = list_versions(*table.store, folder);
  OwnVersions own(table);
  const auto open_suspects = [&] {
    Versions suspects = find_suspects(versions, own);
    std::erase_if(suspects, [&](const auto& file) { return dismissed.contains(version_sign(file.second)); });
    return suspects;
  };
  if (open_suspects().empty()) return std::nullopt;
  // Writers may have committed since the table was loaded, perhaps more often than its log is long.
  const Table current = reload(table);
  OwnVersions since(current);
  since.reach_back_to(catalog::any_version(io::base_name(table.metadata_location)).value_or(0));
  Versions suspects = open_suspects();
  std::erase_if(suspects, [&](const auto& file) { return since.has(file.second); });
  if (suspects.empty()) return std::nullopt;
  own.reach_back_to(suspects.begin()->first - 1);

  for (const std::string& name : suspects | std::views::reverse | std::views::values) {
    const auto stray = own.has(name) ? std::nullopt : read_version(*table.store, io::child_of(folder, name));
    if (!stray || stray->uuid != table.metadata.uuid || stray->metadata_log.empty()) continue;
    const MetadataLogEntry& before = stray->metadata_log.back();
    if (own.has(before.file) || since.has(before.file)) continue;
    if (!own.excludes(before) && !has_other_snapshots(current.metadata, *stray)) continue;
    OtherOwner fork{OwnerKind::second_catalog,
                    fmt::format("another catalog has committed versions of its own, such as {}", name)};
    for (const std::string& suspect : std::views::values(suspects))
      fork.signs.push_back(version_sign(suspect));
    return fork;
  }
  return std::nullopt;
}

}  // namespace icekeel::table
