#include <algorithm>

#include "diagnosis/sections/sections.h"

namespace icekeel::diagnosis {

PartitionsSection examine_partitions(const analysis::TableAnalysis& analysis,
                                     const plan::Compaction& compaction) {
  const std::vector<analysis::PartitionStats>& all = analysis.stats.partitions;
  PartitionsSection section{.flagged = compaction.partitions,
                            .repartition = plan::plan_repartition(analysis)};
  std::vector<const analysis::PartitionStats*> with_data;
  for (std::uint32_t i = 0; i < all.size(); ++i) {
    if (all[i].data.files == 0) continue;
    section.by_rows.push_back(i);
    with_data.push_back(&all[i]);
  }
  std::ranges::stable_sort(section.by_rows, std::greater{},
                           [&](std::uint32_t i) { return all[i].data.records; });
  if (analysis.stats.data_files_without_row_count > 0) return section;
  const plan::Skew skew = plan::measure_skew(with_data);
  section.skew_cv = skew.variation;
  section.hot_share = skew.hot_share;
  return section;
}

}  // namespace icekeel::diagnosis
