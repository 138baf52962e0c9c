#include "plan/planners/compact_manifests.h"

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "plan/planners/compact.h"

namespace icekeel::plan {
namespace {

using GroupKey = std::pair<int, ManifestContent>;

struct Group {
  std::int64_t manifests = 0;
  std::int64_t bytes = 0;
  std::int64_t live_bytes = 0;
  std::int64_t live_files = 0;
};

std::map<GroupKey, Group> group_manifests(const auto& manifests) {
  std::map<GroupKey, Group> groups;
  for (const auto& manifest : manifests) {
    Group& group = groups[{manifest.spec_id, manifest.content}];
    ++group.manifests;
    group.bytes += manifest.bytes;
    group.live_bytes += manifest.live_files > 0 ? manifest.bytes : 0;
    group.live_files += manifest.live_files;
  }
  return groups;
}

void take(int spec_id, const Group& group, const policy::Thresholds& limits, ManifestCompaction& plan) {
  plan.inputs += group.manifests;
  plan.outputs += std::min(divide_up(group.live_bytes, limits.target_manifest_bytes), group.live_files);
  plan.bytes_read += group.bytes;
  plan.spec_ids.insert(spec_id);
}

}  // namespace

std::optional<double> manifests_per_partition(const analysis::ManifestStats& stats) {
  std::int64_t partitions = 0;
  std::int64_t manifests = 0;
  for (const analysis::PartitionStats& partition : stats.partitions) {
    partitions += partition.manifests > 0 ? 1 : 0;
    manifests += partition.manifests;
  }
  return ratio(manifests, partitions);
}

ManifestCompaction plan_manifest_compaction(const analysis::TableAnalysis& analysis) {
  if (!rewrite_refusal(analysis).empty()) return {};
  const analysis::ManifestStats& stats = analysis.stats;
  const policy::Thresholds& limits = analysis.thresholds;
  ManifestCompaction plan;
  for (const auto& [key, group] : group_manifests(stats.manifests)) {
    if (group.manifests >= 2 || analysis.compact.rewrites_all) take(key.first, group, limits, plan);
  }

  // If the table tells writers to merge manifests at a lower count than our threshold, use the table's count.
  const std::int64_t excess =
      std::min(limits.excess_manifests, std::max<std::int64_t>(limits.merge_manifests_count, 2));
  plan.too_many = plan.inputs - plan.outputs >= excess && plan.inputs >= 2 * plan.outputs;
  // Sorted by partition, each boundary between two manifests splits at most one partition.
  const double best_spread = 1 + ratio(plan.outputs - 1, std::ssize(stats.partitions)).value_or(0);
  plan.scattered =
      plan.outputs >= 4 && manifests_per_partition(stats) >= limits.manifest_scatter * best_spread;
  return plan.too_many || plan.scattered || analysis.compact.rewrites_all ? plan : ManifestCompaction{};
}

ManifestForecast::ManifestForecast(const analysis::TableAnalysis& analysis) : analysis_(analysis) {
  const analysis::ManifestStats& stats = analysis.stats;
  // A manifest's header holds two schemas, and is seldom smaller than this.
  header_bytes_ = 4 * kib;
  std::map<ManifestContent, std::size_t> next_file;
  table::Tally live;
  for (const analysis::ManifestFileStats& manifest : stats.manifests) {
    std::size_t& next = next_file[manifest.content];
    const std::size_t first = std::exchange(next, next + static_cast<std::size_t>(manifest.live_files));
    manifests_.push_back(
        {manifest.spec_id, manifest.content, manifest.bytes, manifest.live_files, first, next});
    header_bytes_ = std::min(header_bytes_, manifest.bytes);
    live += {manifest.live_files, manifest.bytes};
  }
  entry_bytes_ = (live.bytes - (count() * header_bytes_)) / std::max<std::int64_t>(live.files, 1);
}

void ManifestForecast::commit(const std::vector<bool>& data_files, const std::vector<bool>& delete_files,
                              ManifestContent content, const std::map<int, std::int64_t>& added) {
  const std::int64_t target_bytes = analysis_.thresholds.target_manifest_bytes;
  const auto append = [&](GroupKey key, std::int64_t entries, bool are_live) {
    const std::int64_t bytes = entries * entry_bytes_;
    const std::int64_t parts = std::clamp<std::int64_t>(divide_up(bytes, target_bytes), 1, entries);
    for (std::int64_t part = 0; part < parts; ++part) {
      manifests_.push_back(
          {key.first, key.second, header_bytes_ + (bytes / parts), are_live ? (entries + part) / parts : 0});
    }
  };
  // As in `InheritedManifests`: emptied manifests are replaced by a few that hold the DELETED entries, and
  // the next commit drops those too.
  std::map<GroupKey, std::int64_t> emptied;
  for (Manifest manifest : std::exchange(manifests_, {})) {
    const std::vector<bool>& marks = manifest.content == ManifestContent::data ? data_files : delete_files;
    std::int64_t removed = 0;
    for (std::size_t i = manifest.first; i < std::min(manifest.end, marks.size()); ++i)
      removed += marks[i] ? 1 : 0;
    if (removed < manifest.live_files) {
      manifest.bytes -= manifest.bytes / manifest.live_files * removed;
      manifest.live_files -= removed;
      manifests_.push_back(manifest);
    } else if (removed > 0) {
      emptied[{manifest.spec_id, manifest.content}] += removed;
    }
  }
  for (const auto& [key, entries] : emptied) append(key, entries, false);
  for (const auto& [spec_id, entries] : added) {
    if (entries > 0) append({spec_id, content}, entries, true);
  }
}

ManifestCompaction ManifestForecast::rewrite(const std::set<int>& spec_ids) const {
  ManifestCompaction plan;
  for (const auto& [key, group] : group_manifests(manifests_)) {
    if (!spec_ids.contains(key.first) && key.first != analysis_.metadata().default_spec_id) continue;
    if (group.manifests >= 2 || group.live_files == 0 || analysis_.compact.rewrites_all)
      take(key.first, group, analysis_.thresholds, plan);
  }
  return plan;
}

}  // namespace icekeel::plan
