#include <algorithm>

#include "plan/planners/compact_manifests.h"
#include "diagnosis/sections/sections.h"

namespace icekeel {

ManifestsSection examine_manifests(const TableAnalysis& analysis) {
  const ManifestStats& stats = analysis.stats;
  ManifestsSection section{.manifests_per_partition = manifests_per_partition(stats),
                           .metadata_bytes = analysis.table.metadata_bytes,
                           .metadata_log_entries = std::ssize(analysis.metadata().metadata_log),
                           .metadata_log_bytes = analysis.metadata_log_bytes,
                           .files_without_statistics = stats.data_files_without_bounds};
  if (stats.manifests.empty()) return section;
  std::int64_t partitions = 0;
  for (const ManifestFileStats& manifest : stats.manifests) {
    ++(manifest.content == ManifestContent::data ? section.data_manifests : section.delete_manifests);
    section.bytes += manifest.bytes;
    partitions += manifest.partitions;
  }
  const std::int64_t count = std::ssize(stats.manifests);
  const auto [smallest, largest] = std::ranges::minmax(stats.manifests, {}, &ManifestFileStats::bytes);
  section.smallest_bytes = smallest.bytes;
  section.mean_bytes = section.bytes / count;
  section.largest_bytes = largest.bytes;
  section.files_per_manifest = ratio(stats.data.files + stats.deletes.files(), count);
  section.partitions_per_manifest = ratio(partitions, count);
  return section;
}

}  // namespace icekeel
