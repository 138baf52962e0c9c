#include <algorithm>

#include "diagnosis/sections/sections.h"

namespace icekeel {

PartitionsSection examine_partitions(const TableAnalysis& analysis, const Compaction& compaction) {
  const std::vector<PartitionStats>& all = analysis.stats.partitions;
  PartitionsSection section{.flagged = compaction.partitions, .repartition = plan_repartition(analysis)};
  std::vector<const PartitionStats*> with_data;
  for (std::uint32_t i = 0; i < all.size(); ++i) {
    if (all[i].data.files == 0) continue;
    section.by_rows.push_back(i);
    with_data.push_back(&all[i]);
  }
  std::ranges::stable_sort(section.by_rows, std::greater{},
                           [&](std::uint32_t i) { return all[i].data.records; });
  if (analysis.stats.data_files_without_row_count > 0) return section;
  const Skew skew = measure_skew(with_data);
  section.skew_cv = skew.variation;
  section.hot_share = skew.hot_share;
  return section;
}

}  // namespace icekeel
