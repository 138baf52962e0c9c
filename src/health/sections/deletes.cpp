#include <algorithm>

#include "health/sections/sections.h"

namespace icekeel {

DeletesSection examine_deletes(const Survey& survey) {
  const Census& census = survey.census;
  DeletesSection section{.all = census.deletes,
                         .files_per_data_file = ratio(census.deletes.files(), census.data.files),
                         .records_per_row = ratio(census.deletes.records(), census.data.records)};
  DeleteTallies applying;
  const std::vector<bool>& in_use = survey.live_deletes;
  for (std::size_t i = 0; i < in_use.size(); ++i) {
    const CensusDeleteFile& file = census.delete_files[i];
    (in_use[i] ? applying : section.dangling).of(file.scope.kind) += file.tally;
  }
  if (applying.equality.files == 0 && census.data_files_without_row_count == 0) {
    section.estimated_live_rows = std::max<std::int64_t>(census.data.records - applying.records(), 0);
  }
  for (std::uint32_t i = 0; i < census.partitions.size(); ++i) {
    if (census.partitions[i].deletes.files() > 0) section.worst_partitions.push_back(i);
  }
  std::ranges::stable_sort(section.worst_partitions, std::greater{}, [&](std::uint32_t i) {
    return std::pair(census.partitions[i].deletes.files(), census.partitions[i].deletes.records());
  });
  return section;
}

}  // namespace icekeel
