#include <algorithm>

#include "health/planners/compact_manifests.h"
#include "health/sections/sections.h"

namespace icekeel {

ManifestsSection examine_manifests(const Survey& survey) {
  const Census& census = survey.census;
  ManifestsSection section{.manifests_per_partition = manifests_per_partition(census),
                           .metadata_bytes = survey.table.metadata_bytes,
                           .metadata_log_entries = std::ssize(survey.metadata().metadata_log),
                           .metadata_log_bytes = survey.metadata_log_bytes,
                           .files_without_statistics = census.data_files_without_bounds};
  if (census.manifests.empty()) return section;
  std::int64_t partitions = 0;
  for (const CensusManifest& manifest : census.manifests) {
    ++(manifest.content == ManifestContent::data ? section.data_manifests : section.delete_manifests);
    section.bytes += manifest.bytes;
    partitions += manifest.partitions;
  }
  const std::int64_t count = std::ssize(census.manifests);
  const auto [smallest, largest] = std::ranges::minmax(census.manifests, {}, &CensusManifest::bytes);
  section.smallest_bytes = smallest.bytes;
  section.mean_bytes = section.bytes / count;
  section.largest_bytes = largest.bytes;
  section.files_per_manifest = ratio(census.data.files + census.deletes.files(), count);
  section.partitions_per_manifest = ratio(partitions, count);
  return section;
}

}  // namespace icekeel
