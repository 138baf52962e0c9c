#include "analysis/manifest_stats.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "analysis/history_walk.h"
#include "base/machine.h"
#include "base/units.h"
#include "format/history.h"

namespace icekeel::analysis {
namespace {

/// A file's record, its slot in the set of paths, and what the planners add.
constexpr std::int64_t bytes_per_file = sizeof(DataFileStats) + 32;

table::DeleteKind delete_kind(FileKind kind) {
  if (kind == FileKind::equality_deletes) return table::DeleteKind::equality;
  return kind == FileKind::deletion_vector ? table::DeleteKind::vector : table::DeleteKind::position;
}

/// Adds the manifests of the analyzed snapshot to a `ManifestStats`.
class Counter {
 public:
  Counter(const TableMetadata& metadata, const Snapshot* snapshot, ManifestStats& stats)
      : metadata_(metadata), stats_(stats) {
    if (snapshot != nullptr) oldest_commit_ms_ = ancestors(metadata, snapshot).back()->timestamp_ms;
  }

  void add(const ManifestFile& manifest, const ManifestDigest& digest) {
    number_partitions(manifest, digest);
    stats_.manifests.push_back(
        {.spec_id = manifest.spec_id,
         .content = manifest.content,
         .bytes = digest.bytes,
         .live_files = std::ssize(digest.files),
         .first_data_file = stats_.data_files.size(),
         .partitions = std::ssize(digest.partitions),
         .miscounted = manifest.live_files().value_or(std::ssize(digest.files)) != std::ssize(digest.files)});
    stats_.manifests.back().may_be_cut_short =
        digest.bytes < manifest.length && manifest.live_files() > std::ssize(digest.files);
    stats_.data_files_without_bounds += digest.data_files_without_bounds;
    stats_.data_files_without_row_count += digest.data_files_without_row_count;
    next_file_ = 0;
    next_delete_ = 0;
    for (const ManifestDigest::Run& run : digest.runs) {
      if (run.origin.is_live()) add_run(manifest, digest, run);
    }
  }

 private:
  void number_partitions(const ManifestFile& manifest, const ManifestDigest& digest) {
    auto& numbers = numbers_by_spec_[manifest.spec_id];
    partition_numbers_.clear();
    for (const PartitionKey& key : digest.partitions) {
      const auto [slot, is_new] = numbers.try_emplace(key, stats_.partitions.size());
      if (is_new) stats_.partitions.push_back({.spec_id = manifest.spec_id, .key = key});
      if (manifest.content == ManifestContent::data) ++stats_.partitions[slot->second].manifests;
      partition_numbers_.push_back(slot->second);
    }
  }

  void add_run(const ManifestFile& manifest, const ManifestDigest& digest, const ManifestDigest::Run& run) {
    const EntryOrigin origin = inherit(run.origin, manifest);
    const Snapshot* adder = metadata_.find_snapshot(origin.snapshot_id);
    const std::uint32_t added_by = adder != nullptr ? metadata_.position_of(*adder) : expired_snapshot;
    const std::optional<std::int64_t> written_ms = adder != nullptr ? adder->timestamp_ms : oldest_commit_ms_;
    // Where a writer omitted the sequence number, assume the value that keeps the most deletes in force.
    const std::int64_t sequence_number =
        origin.sequence_number.value_or(run.kind == FileKind::data ? 0 : manifest.sequence_number);
    const bool unpartitioned = stats_.specs.at(manifest.spec_id).is_unpartitioned();

    for (const std::size_t end = next_file_ + run.entries; next_file_ < end; ++next_file_) {
      const ManifestDigest::File& file = digest.files[next_file_];
      const std::uint32_t number = partition_numbers_[digest.partition_of_file[next_file_]];
      PartitionStats& partition = stats_.partitions[number];
      partition.last_written_ms = std::max(partition.last_written_ms, written_ms);
      table::Tally tally{1, file.bytes, file.records};
      everything_.add_checked(tally);
      if (run.kind == FileKind::data) {
        stats_.data_files.push_back({file.path, file.bytes, file.records, sequence_number, number, added_by});
        stats_.data += tally;
        partition.data += tally;
        continue;
      }
      const ManifestDigest::Delete& detail = digest.deletes[next_delete_++];
      const table::DeleteKind kind = delete_kind(run.kind);
      const auto target = detail.target == no_path ? std::nullopt : std::optional(detail.target);
      tally.bytes = detail.bytes;
      stats_.delete_files.push_back({{kind, number, unpartitioned, sequence_number, target}, tally});
      stats_.deletes.of(kind) += tally;
      partition.deletes.of(kind) += tally;
    }
  }

  const TableMetadata& metadata_;
  ManifestStats& stats_;
  /// An expired snapshot was committed no later than this.
  std::int64_t oldest_commit_ms_ = 0;
  table::Tally everything_;
  std::map<int, std::unordered_map<PartitionKey, std::uint32_t>> numbers_by_spec_;
  // The indexes of the current manifest's partitions.
  std::vector<std::uint32_t> partition_numbers_;
  std::size_t next_file_ = 0;
  std::size_t next_delete_ = 0;
};

/// The manifest list's counts let the vector be reserved instead of regrown. They may be forged, so they are
/// trusted only in proportion to the files `seen` so far.
std::size_t expected_files(const std::vector<ManifestFile>& manifests, std::int64_t seen) {
  const std::int64_t most = std::max<std::int64_t>(1 << 21, 8 * seen);
  std::int64_t files = 0;
  for (const ManifestFile& manifest : manifests) {
    files += std::min({manifest.live_files().value_or(0), manifest.length, most});
  }
  return std::clamp(files, seen, most);
}

/// Reads the manifests again, to compare the full paths behind duplicate hashes. Only a damaged table gets
/// here.
std::vector<std::string> confirm_duplicates(const table::Table& table,
                                            const std::vector<ManifestFile>& manifests,
                                            const ManifestStats& stats,
                                            const std::unordered_set<PathHash>& suspects) {
  std::unordered_set<std::string> seen;
  std::set<std::string> duplicates;
  for (const ManifestFile& manifest : manifests) {
    table::for_each_stored_entry(
        table, manifest, stats.specs.at(manifest.spec_id), Details::skip, [&](const ManifestEntry& entry) {
          const bool is_suspect = entry.origin.is_live() && entry.file.content == FileContent::data &&
                                  suspects.contains(hash_path(entry.file.path));
          if (is_suspect && !seen.insert(entry.file.path).second) duplicates.insert(entry.file.path);
        });
  }
  return {duplicates.begin(), duplicates.end()};
}

std::unordered_set<PathHash> repeated_paths(const ManifestStats& stats) {
  PathSet seen;
  seen.reserve(stats.data_files.size());
  std::unordered_set<PathHash> repeated;
  for (const DataFileStats& file : stats.data_files) {
    if (!seen.insert(file.path)) repeated.insert(file.path);
  }
  return repeated;
}

}  // namespace

void check_memory(std::size_t files, const AnalysisResources& resources) {
  const std::int64_t memory_bytes =
      resources.memory_limit_bytes ? *resources.memory_limit_bytes : usable_memory_bytes();
  if (std::cmp_less_equal(files * bytes_per_file, memory_bytes)) return;
  throw Error(
      ErrorKind::io,
      fmt::format("counting the table's files needs more than --memory, {}", format_bytes(memory_bytes)),
      fmt::format("Raise --memory; allow {} bytes for each file.", bytes_per_file));
}

ManifestStats collect_stats(const table::Table& table, const Snapshot* snapshot,
                            const AnalysisResources& resources) {
  const TableMetadata& metadata = table.metadata;
  ManifestStats stats;
  stats.specs.emplace(metadata.default_spec_id, metadata.default_spec());
  std::vector<ManifestFile> manifests;
  if (snapshot != nullptr) manifests = table::read_manifests(table, *snapshot, Summaries::skip);
  for (const ManifestFile& manifest : manifests) {
    if (!stats.specs.contains(manifest.spec_id))
      stats.specs.emplace(manifest.spec_id, table::spec_of(table, manifest));
  }

  DigestReader digests(table, resources.cache);
  HistoryWalk history(table, digests, resources);
  const bool is_current = snapshot == metadata.current_snapshot();
  Counter counter(metadata, snapshot, stats);
  const auto make_room = [&](std::size_t seen) {
    if (seen <= stats.data_files.capacity()) return;
    const std::size_t expected = expected_files(manifests, static_cast<std::int64_t>(seen));
    if (expected == seen) return;  // The counts are too low, so the vector grows by itself.
    stats.data_files.reserve(expected);
    if (is_current) history.expect_current_files(expected);
  };
  const io::ReadAhead ahead = digests.read_ahead(manifests);
  resources.workers.map_in_order(
      manifests.size(),
      [&](std::size_t i) { return digests.manifest(manifests[i], stats.specs.at(manifests[i].spec_id)); },
      [&](std::size_t i, const ManifestDigest& digest) {
        check_memory(stats.data_files.size() + stats.delete_files.size() + digest.files.size(), resources);
        make_room(stats.data_files.size() + digest.files.size());
        in_file("manifest", manifests[i].path, [&] {
          counter.add(manifests[i], digest);
          if (is_current) history.add_current(manifests[i], digest);
        });
        resources.events.progress("manifests", i + 1, manifests.size());
      });

  if (!is_current || history.saw_a_data_file_twice()) {
    if (const auto suspects = repeated_paths(stats); !suspects.empty()) {
      stats.duplicate_paths = confirm_duplicates(table, manifests, stats, suspects);
    }
  }
  stats.history = std::move(history).finish();
  resources.events.trace(fmt::format("{}: {}", table.name.text, digests.statistics()));
  return stats;
}

}  // namespace icekeel::analysis
