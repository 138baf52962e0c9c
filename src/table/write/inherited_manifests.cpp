#include "table/write/inherited_manifests.h"

#include <algorithm>
#include <ranges>

#include "table/manifests.h"
#include "table/write/listed_snapshot.h"
#include "table/write/manifest_series.h"

namespace icekeel {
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

void add_deleted(std::vector<ManifestEntry>& entries, std::int64_t snapshot_id, ManifestSeries& series) {
  for (ManifestEntry& entry : entries) {
    entry.origin.status = EntryStatus::deleted;
    entry.origin.snapshot_id = snapshot_id;
    series.add(entry.origin, entry.file);
  }
}

}  // namespace

InheritedManifests::InheritedManifests(const SnapshotChange& change, std::int64_t snapshot_id,
                                       NewFiles& files, Workers& workers)
    : change_(change), snapshot_id_(snapshot_id), files_(files), workers_(workers) {
  for (const PlacedFile& placed : change.removed) {
    removed_.emplace(key_of(placed.file), &placed);
    if (placed.manifest) hinted_manifests_.insert(*placed.manifest);
    if (placed.file.content == FileContent::data) removed_data_.insert(placed.file.path);
  }
  for (const PlacedFile& placed : change.added) {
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
  // A manifest is dropped as empty on the word of its entries, never of its counts.
  return hinted_manifests_.contains(manifest.path) || lacks_counts(manifest) || manifest.live_files() == 0 ||
         (may_hold_vectors && !(removed_data_.empty() && new_vector_targets_.empty()));
}

/// False if one of them is no longer there.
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
  const ReadAhead ahead = read_ahead(table, unread);
  workers_.map_in_order(
      unread.size(), [&](std::size_t i) { return examine(table, unread[i]); },
      [&](std::size_t i, Examined examined) { examined_.emplace(key_of(unread[i]), std::move(examined)); });
}

InheritedManifests::Examined InheritedManifests::examine(const Table& table,
                                                         const ManifestFile& manifest) const {
  const PartitionSpec spec = spec_of(table, manifest);
  Examined examined;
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
  // Last, because some readers let a DELETED entry use up row ids that the files after it should inherit.
  add_deleted(deleted, snapshot_id_, series);
  return series.finish();
}

/// Other writers look for DELETED entries to find their conflicts, so each removed file must have one.
void InheritedManifests::record_emptied(const Table& table, const std::vector<ManifestFile>& manifests) {
  std::vector<ManifestKey> emptied;
  std::map<std::pair<ManifestContent, int>, std::vector<ManifestFile>> groups;
  for (const ManifestFile& manifest : manifests) {
    const auto found = examined_.find(key_of(manifest));
    if (found == examined_.end() || !found->second.is_emptied()) continue;
    emptied.push_back(found->first);
    groups[{manifest.content, manifest.spec_id}].push_back(manifest);
  }
  if (emptied == emptied_) return;
  for (const ManifestFile& stale : std::exchange(emptied_records_, {})) files_.discard(stale.path);
  for (const auto& group : std::views::values(groups)) {
    const PartitionSpec spec = spec_of(table, group.front());
    ManifestSeries series(table.metadata, spec, group.front().content, files_);
    const ReadAhead ahead = read_ahead(table, group);
    workers_.map_in_order(
        group.size(), [&](std::size_t i) { return live_entries(table, group[i], spec); },
        [&](std::size_t, std::vector<ManifestEntry> entries) { add_deleted(entries, snapshot_id_, series); });
    emptied_records_.append_range(series.finish());
  }
  emptied_ = std::move(emptied);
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
  for (const Examined& stale : std::views::values(examined_)) {
    for (const ManifestFile& replacement : stale.replacements) files_.discard(replacement.path);
  }
  examined_ = std::move(kept);
}

void InheritedManifests::discard_all() {
  forget_all_but({});
  emptied_.clear();
  for (const ManifestFile& record : std::exchange(emptied_records_, {})) files_.discard(record.path);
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
  for (const FileKey& key : find_missing(manifests)) sought.insert(content_of(removed_.at(key)->file));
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
  result.manifests.append_range(emptied_records_);
  return result;
}

}  // namespace icekeel
