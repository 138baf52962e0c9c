#include "replica/mirror.h"

#include "format/manifest/manifest_writer.h"
#include "io/location.h"
#include "table/manifests.h"
#include "table/write/listed_snapshot.h"

namespace icekeel::replica {
namespace {

/// A path that was removed from a table may be added again with other rows, so the key includes the snapshot
/// that added it.
Hash128 version_of(const std::string& path, const ManifestEntry& entry) {
  const bool may_be_reused = entry.file.content == FileContent::data;
  return hash128(fmt::format("{} {}", path, may_be_reused ? entry.origin.snapshot_id.value_or(0) : 0));
}

/// Calls `visit` for the live files of each manifest, in order.
void for_each_live_file(const table::Table& table, const std::vector<ManifestFile>& manifests,
                        Workers& workers, const std::function<void(ManifestEntry&)>& visit) {
  const io::ReadAhead ahead = table::read_ahead(table, manifests);
  const auto read = [&](std::size_t i) {
    std::vector<ManifestEntry> files;
    const Details details = manifests[i].content == ManifestContent::data ? Details::skip : Details::read;
    table::for_each_stored_entry(
        table, manifests[i], table::spec_of(table, manifests[i]), details, [&](const ManifestEntry& entry) {
          if (entry.origin.is_live())
            files.push_back({.origin = inherit(entry.origin, manifests[i]), .file = entry.file});
        });
    return files;
  };
  workers.map_in_order(manifests.size(), read, [&](std::size_t, std::vector<ManifestEntry> files) {
    std::ranges::for_each(files, visit);
  });
}

}  // namespace

Mirror::Mirror(const table::Table& source, const table::Table& replica, const table::Table* earlier,
               ReplicaPaths paths, const Resources& resources)
    : source_(source), replica_(replica), paths_(std::move(paths)), resources_(resources) {
  for (const Snapshot& snapshot : source.metadata.snapshots) {
    if (const Snapshot* copied =
            earlier != nullptr ? earlier->metadata.find_snapshot(snapshot.id) : nullptr) {
      lists_[snapshot.id] = copied->manifest_list;
    } else {
      new_snapshots_.push_back(&snapshot);
    }
  }
  if (earlier != nullptr && !new_snapshots_.empty()) learn(*earlier);
  find_missing();
}

/// Only the files that the replica's metadata references are known to be complete.
void Mirror::learn(const table::Table& earlier) {
  const std::vector<Snapshot>& snapshots = earlier.metadata.snapshots;
  std::vector<ManifestFile> manifests;
  table::request_workers(earlier, resources_.workers)
      .map_in_order(
          snapshots.size(),
          [&](std::size_t i) { return table::read_manifests(earlier, snapshots[i], Summaries::skip); },
          [&](std::size_t, const std::vector<ManifestFile>& listed) {
            for (const ManifestFile& manifest : listed) {
              if (manifest_lengths_.emplace(manifest.path, manifest.length).second)
                manifests.push_back(manifest);
            }
          });
  for_each_live_file(earlier, manifests, resources_.workers, [&](const ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    files_.insert(version_of(file.path, entry));
    if (file.content == FileContent::position_deletes)
      deletes_[file.path] = {file.size_bytes, file.is_deletion_vector() ? std::nullopt : std::optional(file)};
  });
}

void Mirror::find_missing() {
  table::request_workers(source_, resources_.workers)
      .map_in_order(
          new_snapshots_.size(),
          [&](std::size_t i) { return table::read_manifests(source_, *new_snapshots_[i], Summaries::skip); },
          [&](std::size_t, const std::vector<ManifestFile>& listed) {
            for (const ManifestFile& manifest : listed) {
              if (manifest_lengths_.emplace(paths_.of(manifest.path, "metadata"), 0).second)
                missing_manifests_.push_back(manifest);
            }
          });
  std::set<Hash128> listed_paths;
  for_each_live_file(source_, missing_manifests_, resources_.workers, [&](ManifestEntry& entry) {
    ContentFile& file = entry.file;
    const std::string copy = paths_.of(file.path);
    if (files_.contains(version_of(copy, entry)) || !listed_paths.insert(hash128(copy)).second) return;
    file.content == FileContent::position_deletes
        ? missing_deletes_.push_back(std::move(file))
        : missing_files_.push_back({std::move(file.path), file.size_bytes});
  });
}

table::Tally Mirror::missing() const {
  table::Tally tally;
  for (const io::SizedFile& file : missing_files_) tally += {1, file.size_bytes};
  for (const ContentFile& file : missing_deletes_) tally += {1, file.size_bytes};
  return tally;
}

std::int64_t Mirror::rewrite_manifest(const ManifestFile& manifest) const {
  const PartitionSpec spec = table::spec_of(source_, manifest);
  ManifestWriter writer(source_.metadata, spec, manifest.content);
  // Row ids stay inherited, since the snapshots of an upgraded table assign different row ids to one
  // manifest.
  table::for_each_stored_entry(source_, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
    ContentFile file = paths_.of(entry.file);
    if (const auto found = deletes_.find(file.path); found != deletes_.end() && entry.origin.is_live()) {
      file.size_bytes = found->second.size_bytes;
      if (const auto& written = found->second.parquet) {
        std::tie(file.format, file.record_count, file.details) =
            std::tie(written->format, written->record_count, written->details);
      }
    }
    writer.add(inherit(entry.origin, manifest), file);
  });
  const std::string bytes = writer.finish().bytes;
  put_verified(*replica_.store, paths_.of(manifest.path, "metadata"), bytes);
  return std::ssize(bytes);
}

std::map<std::int64_t, std::string> Mirror::copy() {
  const bool is_remote = source_.store->is_remote(paths_.source) || replica_.store->is_remote(paths_.replica);
  // Each copy in progress buffers a few chunks and the parts of an upload.
  Workers more(static_cast<int>(std::clamp<std::int64_t>(resources_.memory_bytes / (64 * mib), 1, 32)));
  Workers& workers = is_remote ? larger_of(resources_.workers, more) : resources_.workers;
  workers.map_in_order(
      missing_files_.size(),
      [&](std::size_t i) {
        const std::string& path = missing_files_[i].location;
        return copy_verified(*source_.store, path, *replica_.store, paths_.of(path));
      },
      [&](std::size_t i, bool) {
        resources_.events.progress("copying files", i + 1, missing_files_.size());
      });
  workers.map_in_order(
      missing_deletes_.size(),
      [&](std::size_t i) { return rewrite_delete_file(source_, missing_deletes_[i], paths_, replica_); },
      [&](std::size_t i, RewrittenDeletes deletes) {
        deletes_[paths_.of(missing_deletes_[i].path)] = std::move(deletes);
      });
  workers.map_in_order(
      missing_manifests_.size(), [&](std::size_t i) { return rewrite_manifest(missing_manifests_[i]); },
      [&](std::size_t i, std::int64_t length) {
        manifest_lengths_[paths_.of(missing_manifests_[i].path, "metadata")] = length;
      });

  const auto write_its_list = [&](std::size_t i) {
    const Snapshot& snapshot = *new_snapshots_[i];
    std::vector<ManifestFile> manifests = table::read_manifests(source_, snapshot, Summaries::read);
    for (ManifestFile& manifest : manifests) {
      table::complete_row(source_, snapshot, manifest);
      manifest.path = paths_.of(manifest.path, "metadata");
      manifest.length = manifest_lengths_.at(manifest.path);
    }
    std::string location =
        snapshot.manifest_list.empty()
            ? io::child_of(paths_.replica, fmt::format("metadata/snap-{}.avro", snapshot.id))
            : paths_.of(snapshot.manifest_list, "metadata");
    put_verified(*replica_.store, location, write_manifest_list(source_.metadata, snapshot, manifests));
    return location;
  };
  workers.map_in_order(new_snapshots_.size(), write_its_list, [&](std::size_t i, std::string location) {
    lists_[new_snapshots_[i]->id] = std::move(location);
  });
  return lists_;
}

}  // namespace icekeel::replica
