#include "table/history/ref_history.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/cancellation.h"
#include "table/history/unreferenced.h"

namespace icekeel::table {
namespace {

/// What one earlier version shows.
struct VersionRefs {
  std::set<std::int64_t> heads;
  /// The table's unreferenced tips that this version contains.
  std::set<std::int64_t> tips;
};

std::optional<VersionRefs> read_refs(const Table& table, const std::string& location,
                                     const std::vector<const Snapshot*>& tips) {
  check_cancelled();
  try {
    const TableMetadata version = location == table.metadata_location
                                      ? table.metadata
                                      : catalog::read_metadata_file(*table.store, location).metadata;
    VersionRefs refs;
    for (const SnapshotRef& ref : std::views::values(version.refs)) refs.heads.insert(ref.snapshot_id);
    for (const Snapshot* tip : tips) {
      if (version.find_snapshot(tip->id) != nullptr) refs.tips.insert(tip->id);
    }
    return refs;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::io) throw;
    return std::nullopt;
  }
}

/// Returns the tips that are old enough to expire, and so need to be classified.
std::vector<const Snapshot*> expirable_tips(const TableMetadata& table, std::int64_t since_ms) {
  const Unreferenced noted = read_unreferenced(table);
  std::vector<const Snapshot*> tips = unreferenced_tips(table);
  std::erase_if(tips, [&](const Snapshot* tip) {
    const auto note = noted.find(tip->id);
    return tip->timestamp_ms > since_ms || tip->summary.contains("wap.id") ||
           (note != noted.end() && !note->second);
  });
  return tips;
}

/// Positions in `versions`, whose last is the current one.
std::vector<std::size_t> versions_to_read(const TableMetadata& table,
                                          const std::vector<MetadataLogEntry>& versions,
                                          std::int64_t since_ms, const std::vector<const Snapshot*>& tips) {
  std::set<std::int64_t> commit_times;
  for (const Snapshot& snapshot : table.snapshots) commit_times.insert(snapshot.timestamp_ms);
  std::int64_t from_ms = since_ms;
  for (const Snapshot* tip : tips) from_ms = std::min(from_ms, tip->timestamp_ms - 1);
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i + 1 < versions.size(); ++i) {
    const std::int64_t replaced_ms = versions[i + 1].timestamp_ms;
    const auto next_commit = commit_times.upper_bound(versions[i].timestamp_ms);
    const bool adds_snapshot = next_commit != commit_times.end() && *next_commit <= replaced_ms;
    // One transaction can add a snapshot and move another ref.
    if (replaced_ms > from_ms && (!adds_snapshot || !tips.empty() || table.refs.size() > 1))
      chosen.push_back(i);
  }
  if (!tips.empty()) chosen.push_back(versions.size() - 1);
  return chosen;
}

}  // namespace

std::vector<const Snapshot*> unreferenced_tips(const TableMetadata& table) {
  std::unordered_set<std::int64_t> explained;
  for (const Snapshot& snapshot : table.snapshots) {
    if (snapshot.parent_id) explained.insert(*snapshot.parent_id);
  }
  for (const SnapshotRef& ref : std::views::values(table.refs)) explained.insert(ref.snapshot_id);
  for (const SnapshotLogEntry& entry : table.snapshot_log) explained.insert(entry.snapshot_id);
  std::vector<const Snapshot*> tips;
  for (const Snapshot& snapshot : table.snapshots) {
    if (!explained.contains(snapshot.id)) tips.push_back(&snapshot);
  }
  return tips;
}

RefHistory read_ref_history(const Table& table, std::int64_t since_ms, Workers& workers) {
  const TableMetadata& metadata = table.metadata;
  std::vector<MetadataLogEntry> versions = metadata.metadata_log;
  versions.push_back({metadata.last_updated_ms, table.metadata_location});
  RefHistory history{.known_from_ms = versions.front().timestamp_ms};
  const auto is_old = [&](const Snapshot& snapshot) {
    return snapshot.timestamp_ms <= since_ms && snapshot.id != metadata.current_snapshot_id;
  };
  const auto has_own_age = [](const SnapshotRef& ref) { return ref.max_snapshot_age_ms.has_value(); };
  if (std::ranges::none_of(metadata.snapshots, is_old) &&
      std::ranges::none_of(std::views::values(metadata.refs), has_own_age))
    return history;

  const std::vector<const Snapshot*> tips = expirable_tips(metadata, since_ms);
  const std::vector<std::size_t> chosen = versions_to_read(metadata, versions, since_ms, tips);
  std::optional<VersionRefs> previous;
  const auto take = [&](std::size_t i, std::optional<VersionRefs> refs) {
    const std::int64_t replaced_ms = versions[std::min(chosen[i] + 1, versions.size() - 1)].timestamp_ms;
    if (!refs) history.known_from_ms = std::max(history.known_from_ms, replaced_ms);
    for (const std::int64_t id : refs ? refs->heads : std::set<std::int64_t>())
      history.head_until_ms[id] = replaced_ms;
    // If there is any tip, consecutive versions are read, so this version is the one that added the tip.
    for (const std::int64_t id : refs&& previous ? refs->tips : std::set<std::int64_t>()) {
      if (!previous->tips.contains(id) && !refs->heads.contains(id)) history.staged.insert(id);
    }
    previous = std::move(refs);
  };
  request_workers(table, workers)
      .map_in_order(
          chosen.size(), [&](std::size_t i) { return read_refs(table, versions[chosen[i]].file, tips); },
          take);
  return history;
}

}  // namespace icekeel::table
