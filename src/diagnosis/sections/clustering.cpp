#include <algorithm>
#include <queue>

#include "diagnosis/sections/sections.h"

namespace icekeel::diagnosis {

std::optional<ClusteringSection> examine_clustering(const analysis::TableAnalysis& analysis) {
  if (analysis.extents.empty()) return std::nullopt;
  const TableMetadata& metadata = analysis.metadata();
  const bool is_layout = analysis.layout && !analysis.layout->sort_columns.empty();
  ClusteringSection section{.order = is_layout
                                         ? describe(*analysis.layout, metadata.current_schema())
                                         : describe(*metadata.find_sort_order(metadata.default_sort_order_id),
                                                    metadata.current_schema()),
                            .is_layout = is_layout,
                            .overlapping_files = std::ranges::count(analysis.overlapping, true)};
  std::vector<std::uint32_t> order(analysis.extents.size());
  for (std::uint32_t file = 0; file < order.size(); ++file) order[analysis.sort_ranks[file]] = file;
  const auto start_of = [&](std::size_t rank) {
    return std::pair(analysis.stats.data_files[order[rank]].partition, analysis.extents[order[rank]].start);
  };
  // The partitions and ends of the files that have started.
  using End = std::pair<std::uint32_t, std::uint32_t>;
  std::priority_queue<End, std::vector<End>, std::greater<>> open;
  for (std::size_t rank = 0, started = 0; rank < order.size(); ++rank) {
    const auto [partition, start] = start_of(rank);
    for (; started < order.size() && start_of(started) <= start_of(rank); ++started)
      open.emplace(partition, analysis.extents[order[started]].end);
    while (!open.empty() && open.top() <= start_of(rank)) open.pop();
    const std::int64_t depth = std::ssize(open) + (analysis.extents[order[rank]].end == start ? 1 : 0);
    section.mean_depth += static_cast<double>(depth);
    section.max_depth = std::max(section.max_depth, depth);
  }
  section.mean_depth /= static_cast<double>(order.size());
  return section;
}

}  // namespace icekeel::diagnosis
