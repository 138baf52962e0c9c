#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

/// The planned rewrite of a table's manifests.
struct ManifestCompaction {
  /// Zero if a rewrite is not worth a commit.
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  std::int64_t bytes_read = 0;
  /// The specs of the inputs.
  std::set<int> spec_ids;
  /// The reasons to rewrite: there are far more manifests than their size needs, or partitions are spread
  /// over many manifests.
  bool too_many = false;
  bool scattered = false;
};

/// As in Spark's `rewrite_manifests`, each spec's data and delete manifests become as few as the target size
/// allows.
ManifestCompaction plan_manifest_compaction(const analysis::TableAnalysis& analysis);

/// The manifests of the current snapshot, as the commits of a plan's earlier steps would leave them.
class ManifestForecast {
 public:
  /// The analysis must outlive the forecast.
  explicit ManifestForecast(const analysis::TableAnalysis& analysis);

  /// Simulates one commit, which removes the marked data and delete files. The vectors are indexed as in
  /// `ManifestStats`, and an empty one marks none. `added` counts the new files of kind `content`, by spec
  /// id.
  void commit(const std::vector<bool>& data_files, const std::vector<bool>& delete_files,
              ManifestContent content, const std::map<int, std::int64_t>& added);

  std::int64_t count() const { return std::ssize(manifests_); }
  /// Forecasts a rewrite of the manifests of these specs and of the current spec.
  ManifestCompaction rewrite(const std::set<int>& spec_ids) const;

 private:
  /// One existing or forecast manifest.
  struct Manifest {
    int spec_id = 0;
    ManifestContent content = ManifestContent::data;
    std::int64_t bytes = 0;
    std::int64_t live_files = 0;
    /// The range of its entries in `ManifestStats::data_files` or `delete_files`; empty for a manifest that
    /// the plan adds.
    std::size_t first = 0;
    std::size_t end = 0;
  };

  const analysis::TableAnalysis& analysis_;
  std::vector<Manifest> manifests_;
  /// The estimated sizes of a manifest's header and of each entry.
  std::int64_t header_bytes_ = 0;
  std::int64_t entry_bytes_ = 0;
};

/// How many manifests hold the data files of a partition, on average. Nothing if there are no such files.
std::optional<double> manifests_per_partition(const analysis::ManifestStats& stats);

}  // namespace icekeel::plan
