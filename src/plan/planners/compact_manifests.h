#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

struct ManifestCompaction {
  /// None if a rewrite is not worth its commit.
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  std::int64_t bytes_read = 0;
  /// The specs of the inputs.
  std::set<int> spec_ids;
  /// Why: far more manifests than their bytes need; partitions spread over many of them.
  bool too_many = false;
  bool scattered = false;
};

/// As Spark's `rewrite_manifests`: each spec's data and delete manifests become as many as their bytes need.
ManifestCompaction plan_manifest_compaction(const analysis::TableAnalysis& analysis);

/// The manifests of the current snapshot, as the commits of a plan's earlier steps would leave them.
class ManifestForecast {
 public:
  /// The survey must outlive it.
  explicit ManifestForecast(const analysis::TableAnalysis& analysis);

  /// One commit, which removes the data and delete files that are marked, by their position in the census.
  /// An empty vector marks none. `added` counts the new files of kind `content`, by spec.
  void commit(const std::vector<bool>& data_files, const std::vector<bool>& delete_files,
              ManifestContent content, const std::map<int, std::int64_t>& added);

  std::int64_t count() const { return std::ssize(manifests_); }
  /// What rewriting the manifests of these specs, and of the current one, would come to.
  ManifestCompaction rewrite(const std::set<int>& spec_ids) const;

 private:
  struct Manifest {
    int spec_id = 0;
    ManifestContent content = ManifestContent::data;
    std::int64_t bytes = 0;
    std::int64_t live_files = 0;
    /// Its entries among the census's files of its kind; none for one that the plan adds.
    std::size_t first = 0;
    std::size_t end = 0;
  };

  const analysis::TableAnalysis& analysis_;
  std::vector<Manifest> manifests_;
  /// Estimates of what a manifest takes before its first entry, and then for each.
  std::int64_t header_bytes_ = 0;
  std::int64_t entry_bytes_ = 0;
};

/// How many manifests hold the data files of a partition, on average. Nothing if there are no such files.
std::optional<double> manifests_per_partition(const analysis::ManifestStats& stats);

}  // namespace icekeel::plan
