#pragma once

// What a census needs from a manifest or a manifest list. These files never change, so their digests are
// cached. A digest is taken before inheritance, and depends on no threshold.

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/disk_cache.h"
#include "table/manifests.h"
#include "table/tally.h"

namespace icekeel::analysis {

enum class FileKind : std::uint8_t { data, position_deletes, deletion_vector, equality_deletes };

/// Stands for a path in eight bytes. Two of a million paths share one with a chance of 3 in 10^8, which is
/// good enough for advice. Nothing may be deleted or rewritten on its word.
using PathHash = std::uint64_t;
constexpr PathHash no_path = 0;
PathHash hash_path(std::string_view path);

struct ManifestDigest {
  /// Neighbouring entries of one kind and origin.
  struct Run {
    EntryOrigin origin;
    FileKind kind = FileKind::data;
    std::int64_t entries = 0;
  };
  struct File {
    PathHash path = no_path;
    std::int64_t bytes = 0;
    std::int64_t records = 0;
  };
  struct Delete {
    PathHash target = no_path;
    /// Of a vector, its own share of the Puffin file.
    std::int64_t bytes = 0;
  };

  std::int64_t bytes = 0;
  std::int64_t data_files_without_bounds = 0;
  std::int64_t data_files_without_row_count = 0;
  /// Partitions that the manifest's own commit added data files to.
  std::int64_t partitions_added_to = 0;
  /// Those with a live entry.
  std::vector<PartitionKey> partitions;
  std::vector<Run> runs;
  /// One for each live entry, in order.
  std::vector<File> files;
  std::vector<std::uint32_t> partition_of_file;
  /// One for each live entry that is not data, in order.
  std::vector<Delete> deletes;
};

struct ListDigest {
  std::int64_t bytes = 0;
  std::vector<PathHash> manifests;
  /// In full, only those that the snapshot added. All of them would grow with the square of the history.
  std::vector<ManifestFile> added;
};

/// Reads digests through the cache. Safe from many threads.
class DigestReader {
 public:
  DigestReader(const table::Table& table, const io::CacheSettings& cache);

  ManifestDigest manifest(const ManifestFile& manifest, const PartitionSpec& spec);
  ListDigest list(const Snapshot& snapshot);
  /// For those of these manifests that the cache lacks.
  io::ReadAhead read_ahead(std::span<const ManifestFile> manifests);

  /// For `--verbose`.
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
