#include "health/census/digest.h"

#include <unordered_map>

#include "base/hash.h"
#include "health/census/digest_codec.h"

namespace icekeel {
namespace {

FileKind kind_of(const ContentFile& file) {
  if (file.content == FileContent::data) return FileKind::data;
  if (file.content == FileContent::equality_deletes) return FileKind::equality_deletes;
  return file.is_deletion_vector() ? FileKind::deletion_vector : FileKind::position_deletes;
}

class ManifestDigester {
 public:
  void add(const ManifestEntry& entry) {
    const FileKind kind = kind_of(entry.file);
    if (digest_.runs.empty() || digest_.runs.back().kind != kind ||
        digest_.runs.back().origin != entry.origin) {
      digest_.runs.push_back({entry.origin, kind});
    }
    ++digest_.runs.back().entries;
    if (entry.origin.is_live()) add_live(entry, kind);
  }

  ManifestDigest finish(std::int64_t bytes) && {
    digest_.bytes = bytes;
    digest_.partitions_added_to = std::ranges::count(added_to_, true);
    return std::move(digest_);
  }

 private:
  void add_live(const ManifestEntry& entry, FileKind kind) {
    const ContentFile& file = entry.file;
    const auto [slot, is_new] = partitions_.try_emplace(file.partition, partitions_.size());
    if (is_new) {
      digest_.partitions.push_back(file.partition);
      added_to_.push_back(false);
    }
    digest_.files.push_back({hash_path(file.path), file.size_bytes, tally_of(file).records});
    digest_.partition_of_file.push_back(slot->second);
    if (kind != FileKind::data) {
      digest_.deletes.push_back({file.delete_target().transform(hash_path).value_or(no_path),
                                 file.is_deletion_vector()
                                     ? std::min(*file.content_size_bytes, file.size_bytes)
                                     : file.size_bytes});
      return;
    }
    if (entry.origin.status == EntryStatus::added) added_to_[slot->second] = true;
    if (!file.has_bounds && file.record_count != 0) ++digest_.data_files_without_bounds;
    if (file.record_count < 0) ++digest_.data_files_without_row_count;
  }

  ManifestDigest digest_;
  std::unordered_map<PartitionKey, std::uint32_t> partitions_;
  std::vector<bool> added_to_;
};

/ return cached<ManifestDigest>(manifest.path, detail_of(manifest, spec), [&] {
  ManifestDigester digester;
  const std::int64_t bytes = for_each_stored_entry(table_, manifest, spec, Details::skip,
                                                   [&](const ManifestEntry& entry) { digester.add(entry); });
  return std::move(digester).finish(bytes);
});
}  // namespace

ListDigest DigestReader::list(const Snapshot& snapshot) {
  return cached<ListDigest>(snapshot.manifest_list, fmt::format("list {}", snapshot.id), [&] {
    ListDigest digest;
    digest.bytes = for_each_manifest(table_, snapshot, Summaries::skip, [&](const ManifestFile& manifest) {
      digest.manifests.push_back(hash_path(manifest.path));
      if (manifest.added_snapshot_id.value_or(snapshot.id) == snapshot.id) digest.added.push_back(manifest);
    });
    return digest;
  });
}

std::string DigestReader::statistics() const {
  return fmt::format("{} manifests and lists read, {} taken from the cache", misses_.load(), hits_.load());
}

}  // namespace icekeel
