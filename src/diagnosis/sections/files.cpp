#include <algorithm>
#include <array>

#include "diagnosis/sections/sections.h"

namespace icekeel::diagnosis {

Inventory make_inventory(const analysis::TableAnalysis& analysis) {
  const analysis::ManifestStats& stats = analysis.stats;
  Inventory inventory{
      .snapshots = std::ssize(analysis.metadata().snapshots),
      .manifests = std::ssize(stats.manifests),
      .partitions = std::ranges::count_if(stats.partitions, [](const auto& p) { return p.data.files > 0; }),
      .data = stats.data,
      .files_without_row_count = stats.data_files_without_row_count,
      .deletes = stats.deletes};
  if (stats.data_files.empty()) return inventory;
  std::int64_t smallest = stats.data_files.front().bytes;
  std::int64_t largest = smallest;
  for (const analysis::DataFileStats& file : stats.data_files) {
    smallest = std::min(smallest, file.bytes);
    largest = std::max(largest, file.bytes);
    inventory.small_files += file.bytes < analysis.thresholds.small_file_bytes ? 1 : 0;
  }
  inventory.smallest_file_bytes = smallest;
  inventory.mean_file_bytes = stats.data.bytes / stats.data.files;
  inventory.largest_file_bytes = largest;
  return inventory;
}

std::vector<SizeBucket> bucket_file_sizes(const analysis::ManifestStats& stats) {
  constexpr std::array limits = {128 * kib, mib, 8 * mib, 32 * mib, 128 * mib, 512 * mib};
  std::vector<SizeBucket> buckets(limits.size() + 1);
  for (std::size_t i = 0; i < limits.size(); ++i) buckets[i].below_bytes = limits.at(i);
  for (const analysis::DataFileStats& file : stats.data_files) {
    std::size_t bucket = 0;
    for (const std::int64_t limit : limits) bucket += file.bytes >= limit ? 1 : 0;
    buckets[bucket].data += file.tally();
  }
  return buckets;
}

}  // namespace icekeel::diagnosis
