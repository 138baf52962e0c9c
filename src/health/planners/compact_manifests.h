#pragma once

#include <cstdint>
#include <set>

#include "health/survey.h"

namespace icekeel {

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

/// The share of their entries that earlier steps leave in the manifests.
struct EntriesLeft {
  double data = 1;
  double deletes = 1;
};

/// As Spark's `rewrite_manifests`: each spec's data and delete manifests become as many as their bytes need.
ManifestCompaction plan_manifest_compaction(const Survey& survey, EntriesLeft left = {});

/// How many manifests hold the data files of a partition, on average. Nothing if there are no such files.
std::optional<double> manifests_per_partition(const Census& census);

}  // namespace icekeel
