#include <algorithm>

#include "diagnosis/sections/sections.h"

namespace icekeel::diagnosis {

DeletesSection examine_deletes(const analysis::TableAnalysis& analysis) {
  const analysis::ManifestStats& stats = analysis.stats;
  DeletesSection section{.all = stats.deletes,
                         .files_per_data_file = ratio(stats.deletes.files(), stats.data.files),
                         .records_per_row = ratio(stats.deletes.records(), stats.data.records)};
  analysis::DeleteTallies applying;
  const std::vector<bool>& in_use = analysis.live_deletes;
  for (std::size_t i = 0; i < in_use.size(); ++i) {
    const analysis::DeleteFileStats& file = stats.delete_files[i];
    (in_use[i] ? applying : section.dangling).of(file.scope.kind) += file.tally;
  }
  if (applying.equality.files == 0 && stats.data_files_without_row_count == 0) {
    section.estimated_live_rows = std::max<std::int64_t>(stats.data.records - applying.records(), 0);
  }
  for (std::uint32_t i = 0; i < stats.partitions.size(); ++i) {
    if (stats.partitions[i].deletes.files() > 0) section.worst_partitions.push_back(i);
  }
  std::ranges::stable_sort(section.worst_partitions, std::greater{}, [&](std::uint32_t i) {
    return std::pair(stats.partitions[i].deletes.files(), stats.partitions[i].deletes.records());
  });
  return section;
}

}  // namespace icekeel::diagnosis
