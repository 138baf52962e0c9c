#pragma once

// Digests hold what `ManifestStats` needs from a manifest or a manifest list. Those files are immutable, so
// digests are cached. A digest holds entries before inheritance, and depends on no threshold.

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/disk_cache.h"
#include "table/manifests.h"
#include "table/tally.h"

namespace icekeel::analysis {

/// What a manifest entry's file contains.
enum class FileKind : std::uint8_t { data, position_deletes, deletion_vector, equality_deletes };

/// An eight-byte hash of a file path. Among a million paths the chance of a collision is 3 in 10^8, which is
/// good enough for diagnosis. No file may be deleted or rewritten on the evidence of a hash alone.
using PathHash = std::uint64_t;
constexpr PathHash no_path = 0;
PathHash hash_path(std::string_view path);

/// The cached summary of one manifest.
struct ManifestDigest {
  /// Consecutive entries with the same kind and origin.
  struct Run {
    EntryOrigin origin;
    FileKind kind = FileKind::data;
    std::int64_t entries = 0;
  };
  /// One live data or delete file.
  struct File {
    PathHash path = no_path;
    std::int64_t bytes = 0;
    std::int64_t records = 0;
  };
  /// The extra fields of a live delete file. `target` is the data file that it references, if any.
  struct Delete {
    PathHash target = no_path;
    /// For a deletion vector, the size of its blob in the Puffin file.
    std::int64_t bytes = 0;
  };

  std::int64_t bytes = 0;
  std::int64_t data_files_without_bounds = 0;
  std::int64_t data_files_without_row_count = 0;
  /// Partitions that the manifest's own commit added data files to.
  std::int64_t partitions_added_to = 0;
  /// The partitions that have a live entry.
  std::vector<PartitionKey> partitions;
  std::vector<Run> runs;
  /// One for each live entry, in order.
  std::vector<File> files;
  std::vector<std::uint32_t> partition_of_file;
  /// One for each live entry that is not data, in order.
  std::vector<Delete> deletes;
};

/// The cached summary of one manifest list.
struct ListDigest {
  std::int64_t bytes = 0;
  std::vector<PathHash> manifests;
  /// Only the manifests that the snapshot added are kept in full. Keeping all of them would grow with the
  /// square of the number of snapshots.
  std::vector<ManifestFile> added;
};

/// Reads digests through the cache. Thread-safe.
class DigestReader {
 public:
  DigestReader(const table::Table& table, const io::CacheSettings& cache);

  ManifestDigest manifest(const ManifestFile& manifest, const PartitionSpec& spec);
  ListDigest list(const Snapshot& snapshot);
  /// Prefetches the manifests that are not in the cache.
  io::ReadAhead read_ahead(std::span<const ManifestFile> manifests);

  /// Cache hits and misses, for `--verbose`.
  std::string statistics() const;

 private:
  Hash128 key_of(const std::string& path, std::string_view detail) const;
  template <typename Digest, typename Take>
  Digest cached(const std::string& path, std::string_view detail, Take take);

  const table::Table& table_;
  io::TableCache table_cache_;
  std::atomic<std::int64_t> hits_ = 0;
  std::atomic<std::int64_t> misses_ = 0;
};

}  // namespace icekeel::analysis
