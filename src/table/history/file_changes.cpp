#include "table/history/file_changes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/hash.h"
#include "table/manifests.h"

namespace icekeel::table {
namespace {

/// A file that comes back with another sequence number has other deletes, so it counts as another file.
Hash128 entry_identity(const PlacedFile& placed) {
  return hash128(fmt::format("{} {} {}", placed.file.content_offset.value_or(-1),
                             placed.sequence_number.value_or(0), placed.file.path));
}

std::vector<ManifestFile> manifests_only_in(std::vector<ManifestFile> own,
                                            std::span<const ManifestFile> other) {
  std::multiset<std::string_view> shared;
  for (const ManifestFile& manifest : other) shared.insert(manifest.path);
  std::erase_if(own, [&](const ManifestFile& manifest) { return !shared.extract(manifest.path).empty(); });
  return own;
}

void for_each_live_file(const Table& table, std::span<const ManifestFile> manifests, Workers& workers,
                        const std::function<void(PlacedFile)>& visit) {
  const auto read = [&](std::size_t i) {
    const PartitionSpec spec = spec_of(table, manifests[i]);
    const auto path = std::make_shared<const std::string>(manifests[i].path);
    const Details details = manifests[i].content == ManifestContent::data ? Details::skip : Details::read;
    std::vector<PlacedFile> files;
    for_each_entry(table, manifests[i], spec, details, [&](const ManifestEntry& entry) {
      if (entry.origin.is_live())
        files.push_back({entry.file, spec.id, entry.origin.sequence_number, entry.origin.snapshot_id, path});
    });
    return files;
  };
  const io::ReadAhead ahead = read_ahead(table, manifests);
  workers.map_in_order(manifests.size(), read, [&](std::size_t, std::vector<PlacedFile> files) {
    for (PlacedFile& placed : files) visit(std::move(placed));
  });
}

}  // namespace

FileChanges find_file_changes(const Table& table, const Snapshot* parent, const Snapshot& snapshot,
                              Workers& workers) {
  const std::vector<ManifestFile> before =
      parent != nullptr ? read_manifests(table, *parent, Summaries::skip) : std::vector<ManifestFile>();
  const std::vector<ManifestFile> after = read_manifests(table, snapshot, Summaries::skip);
  const std::vector<ManifestFile> replaced = manifests_only_in(before, after);

  // Merged manifests may hold the whole table, so only hashes are kept until the removed files are known.
  std::multiset<Hash128> unmatched;
  for_each_live_file(table, replaced, workers,
                     [&](const PlacedFile& placed) { unmatched.insert(entry_identity(placed)); });
  FileChanges changes;
  for_each_live_file(table, manifests_only_in(after, before), workers, [&](PlacedFile placed) {
    if (unmatched.extract(entry_identity(placed)).empty()) changes.added.push_back(std::move(placed));
  });
  if (unmatched.empty()) return changes;
  for_each_live_file(table, replaced, workers, [&](PlacedFile placed) {
    if (!unmatched.extract(entry_identity(placed)).empty()) changes.removed.push_back(std::move(placed));
  });
  return changes;
}

}  // namespace icekeel::table
