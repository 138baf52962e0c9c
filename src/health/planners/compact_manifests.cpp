#include "health/planners/compact_manifests.h"

#include <map>

#include "base/units.h"
#include "health/planners/compact.h"

namespace icekeel {

std::optional<double> manifests_per_partition(const Census& census) {
  std::int64_t partitions = 0;
  std::int64_t manifests = 0;
  for (const CensusPartition& partition : census.partitions) {
    partitions += partition.manifests > 0 ? 1 : 0;
    manifests += partition.manifests;
  }
  return ratio(manifests, partitions);
}

ManifestCompaction plan_manifest_compaction(const Survey& survey, EntriesLeft left) {
  if (!rewrite_refusal(survey).empty()) return {};
  const Census& census = survey.census;
  const Thresholds& limits = survey.thresholds;
  struct Group {
    std::int64_t manifests = 0;
    std::int64_t bytes = 0;
    std::int64_t live_bytes = 0;
    std::int64_t live_files = 0;
  };
  std::map<std::pair<int, ManifestContent>, Group> groups;
  for (const CensusManifest& manifest : census.manifests) {
    Group& group = groups[{manifest.spec_id, manifest.content}];
    ++group.manifests;
    group.bytes += manifest.bytes;
    group.live_bytes += manifest.live_files > 0 ? manifest.bytes : 0;
    group.live_files += manifest.live_files;
  }

  ManifestCompaction plan;
  std::int64_t needed_now = 0;
  for (const auto& [key, group] : groups) {
    if (group.manifests < 2 && !survey.compact.rewrites_all) continue;
    const auto needed = [&](double share) {
      const std::int64_t bytes = to_whole(static_cast<double>(group.live_bytes) * share);
      return std::min(divide_up(bytes, limits.target_manifest_bytes), group.live_files);
    };
    plan.inputs += group.manifests;
    plan.outputs += needed(key.second == ManifestContent::data ? left.data : left.deletes);
    plan.bytes_read += group.bytes;
    plan.spec_ids.insert(key.first);
    needed_now += needed(1);
  }

  // A table that asks its writers to merge sooner than we would is held to its own number.
  const std::int64_t excess =
      std::min(limits.excess_manifests, std::max<std::int64_t>(limits.merge_manifests_count, 2));
  plan.too_many = plan.inputs - needed_now >= excess && plan.inputs >= 2 * needed_now;
  // Sorted by partition, each boundary between two manifests splits at most one partition.
  const double best_spread = 1 + ratio(needed_now - 1, std::ssize(census.partitions)).value_or(0);
  plan.scattered =
      needed_now >= 4 && manifests_per_partition(census) >= limits.manifest_scatter * best_spread;
  return plan.too_many || plan.scattered || survey.compact.rewrites_all ? plan : ManifestCompaction{};
}

}  // namespace icekeel
