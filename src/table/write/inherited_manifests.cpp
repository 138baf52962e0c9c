#include "table/write/inherited_manifests.h"

#include <algorithm>
#include <ranges>

#include "table/manifests.h"
#include "table/write/listed_snapshot.h"
#include "table/write/manifest_series.h"

namespace icekeel::table {
namespace {

ManifestContent content_of(const ContentFile& file) {
  return file.content == FileContent::data ? ManifestContent::data : ManifestContent::deletes;
}

std::vector<ManifestEntry> live_entries(const Table& table, const ManifestFile& manifest,
                                        const PartitionSpec& spec) {
  std::vector<ManifestEntry> entries;
  for_each_entry(table, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
    if (entry.origin.is_live()) entries.push_back(entry);
  });
  return entries;
}

void add_deleted(std::vector<ManifestEntry>& entries, const SnapshotChange& change, std::int64_t snapshot_id,
                 ManifestSeries& series) {
  for (ManifestEntry& entry : entries) {
    if (change.forgets_bounds) {
      entry.file.details.lower_bounds.reset();
      entry.file.details.upper_bounds.reset();
    }
    entry.origin.status = EntryStatus::deleted;
    entry.origin.snapshot_id = snapshot_id;
    series.add(entry.origin, entry.file);
  }
}

}  // namespace

InheritedManifests::InheritedManifests(const SnapshotChange& change, std::int64_t snapshot_id,
                                       NewFiles& files, Workers& workers)
    : change_(change), snapshot_id_(snapshot_id), files_(files), workers_(workers) {
  note_files(change.added, change.removed);
}

void InheritedManifests::set_deletes(const DeleteChange& deletes) {
  std::erase_if(removed_, [](const auto& entry) { return entry.second == ManifestContent::deletes; });
  new_vector_targets_.clear();
  for (const PlacedFile& own : change_.removed) {
    if (own.file.content != FileContent::data) note_files({}, {&own, 1});
  }
  note_files(change_.added, {});
  note_files(deletes.added, deletes.removed);
  std::erase_if(examined_, [&](const auto& entry) {
    const bool is_stale = entry.second.content == ManifestContent::deletes;
    if (is_stale) discard(entry.second.replacements);
    return is_stale;
  });
}

void InheritedManifests::discard(std::span<const ManifestFile> manifests) {
  for (const ManifestFile& manifest : manifests) files_.discard(manifest.path);
}

void InheritedManifests::note_files(std::span<const PlacedFile> added, std::span<const PlacedFile> removed) {
  for (const PlacedFile& placed : removed) {
    removed_.emplace(key_of(placed.file), content_of(placed.file));
    if (placed.manifest) hinted_manifests_.insert(*placed.manifest);
    if (placed.file.content == FileContent::data) removed_data_.insert(placed.file.path);
  }
  for (const PlacedFile& placed : added) {
    if (!placed.file.is_deletion_vector()) continue;
    const std::string target = placed.file.referenced_data_file.value_or("");
    if (!new_vector_targets_.insert(target).second || removed_data_.contains(target))
      fail_invalid("the change gives {} two deletion vectors, or gives it one and removes it", target);
  }
}

InheritedManifests::FileKey InheritedManifests::key_of(const ContentFile& file) {
  return {file.path, file.is_deletion_vector() ? file.content_offset.value_or(-1) : -1};
}

InheritedManifests::ManifestKey InheritedManifests::key_of(const ManifestFile& manifest) {
  return {manifest.path, manifest.sequence_number, manifest.first_row_id};
}

bool InheritedManifests::is_removed(const ContentFile& file) const {
  return removed_.contains(key_of(file)) ||
         (file.is_deletion_vector() && removed_data_.contains(*file.referenced_data_file));
}

bool InheritedManifests::must_read(const ManifestFile& manifest, int format_version) const {
  const bool may_hold_vectors = format_version > 2 && manifest.content == ManifestContent::deletes;
  // A manifest is dropped as empty only after reading its entries, never because of its counts.
  return hinted_manifests_.contains(manifest.path) || lacks_counts(manifest) || manifest.live_files() == 0 ||
         (may_hold_vectors && !(removed_data_.empty() && new_vector_targets_.empty()));
}

/// Returns false if one of the replaced manifests is no longer in the snapshot.
bool InheritedManifests::take_out_swapped(std::vector<ManifestFile>& manifests) const {
  std::multiset<ManifestKey> swapped;
  for (const ManifestFile& manifest : change_.old_manifests) swapped.insert(key_of(manifest));
  std::erase_if(manifests,
                [&](const ManifestFile& manifest) { return !swapped.extract(key_of(manifest)).empty(); });
  return swapped.empty();
}

void InheritedManifests::examine_all(const Table& table, const std::vector<ManifestFile>& manifests,
                                     const std::function<bool(const ManifestFile&)>& is_wanted) {
  std::vector<ManifestFile> unread;
  std::set<ManifestKey> seen;
  for (const ManifestFile& manifest : manifests) {
    if (is_wanted(manifest) && !examined_.contains(key_of(manifest)) && seen.insert(key_of(manifest)).second)
      unread.push_back(manifest);
  }
  const io::ReadAhead ahead = read_ahead(table, unread);
  workers_.map_in_order(
      unread.size(), [&](std::size_t i) { return examine(table, unread[i]); },
      [&](std::size_t i, Examined examined) { examined_.emplace(key_of(unread[i]), std::move(examined)); });
}

InheritedManifests::Examined InheritedManifests::examine(const Table& table,
                                                         const ManifestFile& manifest) const {
  const PartitionSpec spec = spec_of(table, manifest);
  Examined examined{.content = manifest.content};
  ManifestTally tally(spec);
  std::optional<std::int64_t> written_by;
  for_each_entry(table, manifest, spec, Details::skip, [&](const ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    tally.add(entry.origin, file);
    if (entry.origin.status != EntryStatus::existing) written_by = entry.origin.snapshot_id;
    if (!entry.origin.is_live()) return;
    if (is_removed(file)) {
      examined.removed.emplace_back(file).details = {};
    } else if (file.is_deletion_vector() && new_vector_targets_.contains(*file.referenced_data_file)) {
      examined.second_vector = file.referenced_data_file;
    }
  });
  examined.recount = tally.row();
  examined.recount.added_snapshot_id = written_by;
  if (!examined.removed.empty() && std::ssize(examined.removed) < examined.recount.live_files())
    examined.replacements = rewrite(table, manifest, spec);
  return examined;
}

std::vector<ManifestFile> InheritedManifests::rewrite(const Table& table, const ManifestFile& manifest,
                                                      const PartitionSpec& spec) const {
  ManifestSeries series(table.metadata, spec, manifest.content, files_);
  std::vector<ManifestEntry> deleted;
  for_each_entry(table, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
    if (!entry.origin.is_live()) return;
    if (is_removed(entry.file)) return deleted.push_back(entry);
    EntryOrigin origin = entry.origin;
    origin.status = EntryStatus::existing;
    series.add(origin, entry.file);
  });
  // DELETED entries go last, because some readers let them consume row ids that later files should inherit.
  add_deleted(deleted, change_, snapshot_id_, series);
  return series.finish();
}

/// Other writers look for DELETED entries to find their conflicts, so each removed file must have one.
void InheritedManifests::record_emptied(const Table& table, const std::vector<ManifestFile>& manifests) {
  std::map<std::pair<ManifestContent, int>, std::vector<ManifestFile>> groups;
  for (const ManifestFile& manifest : manifests) {
    const auto found = examined_.find(key_of(manifest));
    if (found == examined_.end() || !found->second.is_emptied()) continue;
    groups[{manifest.content, manifest.spec_id}].push_back(manifest);
  }
  for (const auto& kind : std::views::keys(emptied_)) groups.try_emplace(kind);
  for (const auto& [kind, group] : groups) {
    Emptied& emptied = emptied_[kind];
    std::vector<ManifestKey> keys;
    for (const ManifestFile& manifest : group) keys.push_back(key_of(manifest));
    if (keys == emptied.manifests) continue;
    discard(std::exchange(emptied, {}).records);
    if (group.empty()) continue;
    const PartitionSpec spec = spec_of(table, group.front());
    ManifestSeries series(table.metadata, spec, group.front().content, files_);
    const io::ReadAhead ahead = read_ahead(table, group);
    workers_.map_in_order(
        group.size(), [&](std::size_t i) { return live_entries(table, group[i], spec); },
        [&](std::size_t, std::vector<ManifestEntry> entries) {
          add_deleted(entries, change_, snapshot_id_, series);
        });
    emptied = {std::move(keys), series.finish()};
  }
}

std::set<InheritedManifests::FileKey> InheritedManifests::find_missing(
    const std::vector<ManifestFile>& manifests) const {
  std::set<FileKey> missing(std::from_range, std::views::keys(removed_));
  for (const ManifestFile& manifest : manifests) {
    const auto found = examined_.find(key_of(manifest));
    if (found == examined_.end()) continue;
    for (const ContentFile& file : found->second.removed) {
      if (missing.erase(key_of(file)) > 0 || file.content != FileContent::data) continue;
      throw Error(ErrorKind::invalid, fmt::format("the data file {} is in the table twice", file.path),
                  "Readers disagree on what such a table holds. Roll back to before it was added again.");
    }
  }
  return missing;
}

void InheritedManifests::forget_all_but(const std::vector<ManifestFile>& manifests) {
  std::map<ManifestKey, Examined> kept;
  for (const ManifestFile& manifest : manifests) kept.insert(examined_.extract(key_of(manifest)));
  for (const Examined& stale : std::views::values(examined_)) discard(stale.replacements);
  examined_ = std::move(kept);
}

void InheritedManifests::discard_all() {
  forget_all_but({});
  for (const Emptied& emptied : std::views::values(emptied_)) discard(emptied.records);
  emptied_.clear();
}

Inheritance InheritedManifests::inherit(const Table& table, const Snapshot* parent) {
  std::vector<ManifestFile> manifests;
  if (parent != nullptr) manifests = read_manifests(table, *parent, Summaries::read);
  if (!take_out_swapped(manifests)) return {.conflict = "another writer has rewritten some of the manifests"};
  forget_all_but(manifests);
  examine_all(table, manifests, [&](const ManifestFile& manifest) {
    return must_read(manifest, table.metadata.format_version);
  });
  // The files that are not where the hints said may be in any manifest of their kind.
  std::set<ManifestContent> sought;
  for (const FileKey& key : find_missing(manifests)) sought.insert(removed_.at(key));
  examine_all(table, manifests,
              [&](const ManifestFile& manifest) { return sought.contains(manifest.content); });
  if (const auto missing = find_missing(manifests); !missing.empty())
    return {.conflict = fmt::format("{} is no longer in the table", missing.begin()->first)};

  record_emptied(table, manifests);
  Inheritance result{.manifests = change_.new_manifests, .replaced = std::ssize(change_.old_manifests)};
  for (ManifestFile& manifest : manifests) {
    if (const auto found = examined_.find(key_of(manifest)); found != examined_.end()) {
      const Examined& examined = found->second;
      if (examined.second_vector)
        return {.conflict = fmt::format("{} already has another deletion vector", *examined.second_vector)};
      for (const ContentFile& file : examined.removed) result.counts.remove(manifest.spec_id, file);
      result.manifests.append_range(examined.replacements);
      result.replaced += examined.removed.empty() ? 0 : 1;
      if (!examined.removed.empty() || examined.recount.live_files() == 0) continue;
      manifest = with_counts(std::move(manifest), examined.recount, parent->id);
    }
    ++result.kept;
    result.manifests.push_back(std::move(manifest));
  }
  for (const Emptied& emptied : std::views::values(emptied_)) result.manifests.append_range(emptied.records);
  return result;
}

}  // namespace icekeel::table
