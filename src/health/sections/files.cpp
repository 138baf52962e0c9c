#include <algorithm>
#include <array>

#include "health/sections/sections.h"

namespace icekeel {

Inventory take_inventory(const Survey& survey) {
  const Census& census = survey.census;
  Inventory inventory{
      .snapshots = std::ssize(survey.metadata().snapshots),
      .manifests = std::ssize(census.manifests),
      .partitions = std::ranges::count_if(census.partitions, [](const auto& p) { return p.data.files > 0; }),
      .data = census.data,
      .files_without_row_count = census.data_files_without_row_count,
      .deletes = census.deletes};
  if (census.data_files.empty()) return inventory;
  std::int64_t smallest = census.data_files.front().bytes;
  std::int64_t largest = smallest;
  for (const CensusDataFile& file : census.data_files) {
    smallest = std::min(smallest, file.bytes);
    largest = std::max(largest, file.bytes);
    inventory.small_files += file.bytes < survey.thresholds.small_file_bytes ? 1 : 0;
  }
  inventory.smallest_file_bytes = smallest;
  inventory.mean_file_bytes = census.data.bytes / census.data.files;
  inventory.largest_file_bytes = largest;
  return inventory;
}

std::vector<SizeBucket> bucket_file_sizes(const Census& census) {
  constexpr std::array limits = {128 * kib, mib, 8 * mib, 32 * mib, 128 * mib, 512 * mib};
  std::vector<SizeBucket> buckets(limits.size() + 1);
  for (std::size_t i = 0; i < limits.size(); ++i) buckets[i].below_bytes = limits.at(i);
  for (const CensusDataFile& file : census.data_files) {
    std::size_t bucket = 0;
    for (const std::int64_t limit : limits) bucket += file.bytes >= limit ? 1 : 0;
    buckets[bucket].data += file.tally();
  }
  return buckets;
}

}  // namespace icekeel
