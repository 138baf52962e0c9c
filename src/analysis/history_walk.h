#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/manifest_stats.h"
#include "analysis/path_set.h"

namespace icekeel::analysis {

/// Reads every manifest of every snapshot, to find what each commit did and which snapshots reference each
/// old file. Each manifest is read once, however many snapshots share it.
class HistoryWalk {
 public:
  HistoryWalk(const table::Table& table, DigestReader& digests, const AnalysisResources& resources);

  void expect_current_files(std::size_t files) { current_paths_.reserve(files); }
  /// Adds a manifest of the current snapshot that the caller has already read.
  void add_current(const ManifestFile& manifest, const ManifestDigest& digest);
  bool saw_a_data_file_twice() const { return saw_a_data_file_twice_; }

  /// Reads the manifest lists, and the manifests that were not passed to `add_current`. Failures are
  /// recorded, not thrown.
  HistoryStats finish() &&;

 private:
  /// A manifest, and the snapshots that reference it.
  struct Manifest {
    /// The manifest list entry. Its path is empty until a list that has the entry in full has been read.
    ManifestFile row;
    SnapshotSet holders;
    std::uint32_t first_holder = 0;
    bool is_current = false;
  };
  /// A file that the current snapshot does not use. Many files share one set of snapshots, so `holders` is
  /// that set's number.
  struct OldFile {
    std::int64_t bytes = 0;
    std::uint32_t holders = 0;
  };

  void read_lists();
  void add_list(const Snapshot& snapshot, ListDigest digest);
  void complete_rows();
  void read_manifests_left();
  void add_old(const Manifest& manifest, const ManifestDigest& digest);
  void count_commit(const ManifestFile& manifest, const ManifestDigest& digest);
  void add_statistics_files();
  std::uint32_t number_of(const SnapshotSet& holders);

  const table::Table& table_;
  DigestReader& digests_;
  const AnalysisResources& resources_;

  HistoryStats history_;
  table::Tally everything_;
  PathSet current_paths_;
  bool saw_a_data_file_twice_ = false;
  std::unordered_set<PathHash> manifests_done_;
  std::vector<Manifest> manifests_;
  std::unordered_map<PathHash, std::uint32_t> manifest_numbers_;
  std::unordered_map<PathHash, OldFile> old_files_;
  /// Maps each set of snapshots to its index in `history_.retained_files`.
  std::map<SnapshotSet, std::uint32_t> holding_numbers_;
};

}  // namespace icekeel::analysis
