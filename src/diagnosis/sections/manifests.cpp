#include <algorithm>

#include "diagnosis/sections/sections.h"
#include "plan/planners/compact_manifests.h"

namespace icekeel::diagnosis {

ManifestsSection examine_manifests(const analysis::TableAnalysis& analysis) {
  const analysis::ManifestStats& stats = analysis.stats;
  ManifestsSection section{.manifests_per_partition = plan::manifests_per_partition(stats),
                           .metadata_bytes = analysis.table.metadata_bytes,
                           .metadata_log_entries = std::ssize(analysis.metadata().metadata_log),
                           .metadata_log_bytes = analysis.metadata_log_bytes,
                           .files_without_statistics = stats.data_files_without_bounds};
  if (stats.manifests.empty()) return section;
  std::int64_t partitions = 0;
  for (const analysis::ManifestFileStats& manifest : stats.manifests) {
    ++(manifest.content == ManifestContent::data ? section.data_manifests : section.delete_manifests);
    section.bytes += manifest.bytes;
    partitions += manifest.partitions;
  }
  const std::int64_t count = std::ssize(stats.manifests);
  const auto [smallest, largest] =
      std::ranges::minmax(stats.manifests, {}, &analysis::ManifestFileStats::bytes);
  section.smallest_bytes = smallest.bytes;
  section.mean_bytes = section.bytes / count;
  section.largest_bytes = largest.bytes;
  section.files_per_manifest = ratio(stats.data.files + stats.deletes.files(), count);
  section.partitions_per_manifest = ratio(partitions, count);
  return section;
}

}  // namespace icekeel::diagnosis
