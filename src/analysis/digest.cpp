#include "analysis/digest.h"

#include <unordered_map>

#include "analysis/digest_codec.h"
#include "base/hash.h"

namespace icekeel::analysis {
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
    digest_.files.push_back({hash_path(file.path), file.size_bytes, table::tally_of(file).records});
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

/// The part of a cache key that covers what the digest depends on besides the file's bytes.
std::string detail_of(const ManifestFile& manifest, const PartitionSpec& spec) {
  std::string detail = fmt::format("manifest {} {} {}", manifest.length, manifest.live_files().value_or(-1),
                                   manifest.counts_disputed);
  for (const PartitionField& field : spec.fields) {
    detail +=
        fmt::format(" {} {} {} {}", field.id, field.name, to_string(field.transform), to_string(field.type));
  }
  return detail;
}

}  // namespace

PathHash hash_path(std::string_view path) {
  return std::max(hash64(path), no_path + 1);
}

DigestReader::DigestReader(const table::Table& table, const io::CacheSettings& cache)
    : table_(table), table_cache_(cache, table.metadata.uuid.value_or("")) {}

Hash128 DigestReader::key_of(const std::string& path, std::string_view detail) const {
  // The fingerprint turns a damaged or replaced local file into a cache miss.
  return hash128(fmt::format("{}|{}|{}|{}", digest_version, detail, table_.store->fingerprint(path), path));
}

io::ReadAhead DigestReader::read_ahead(std::span<const ManifestFile> manifests) {
  if (manifests.empty() || !table_.store->is_remote(manifests.front().path)) return {};
  std::vector<ManifestFile> missing;
  for (const ManifestFile& manifest : manifests) {
    const PartitionSpec* spec = table_.metadata.find_spec(manifest.spec_id);
    if (spec == nullptr || !table_cache_.enabled() ||
        !table_cache_.get(key_of(manifest.path, detail_of(manifest, *spec))))
      missing.push_back(manifest);
  }
  return table::read_ahead(table_, missing);
}

template <typename Digest, typename Take>
Digest DigestReader::cached(const std::string& path, std::string_view detail, Take take) {
  const bool cacheable = table_cache_.enabled() && !path.empty();
  const Hash128 key = cacheable ? key_of(path, detail) : Hash128{};
  Digest digest;
  if (const auto bytes = cacheable ? table_cache_.get(key) : std::nullopt; bytes && decode(*bytes, digest)) {
    ++hits_;
    return digest;
  }
  ++misses_;
  digest = take();
  if (cacheable) table_cache_.put(key, encode(digest));
  return digest;
}

ManifestDigest DigestReader::manifest(const ManifestFile& manifest, const PartitionSpec& spec) {
  return cached<ManifestDigest>(manifest.path, detail_of(manifest, spec), [&] {
    ManifestDigester digester;
    const std::int64_t bytes = table::for_each_stored_entry(
        table_, manifest, spec, Details::skip, [&](const ManifestEntry& entry) { digester.add(entry); });
    return std::move(digester).finish(bytes);
  });
}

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

}  // namespace icekeel::analysis
