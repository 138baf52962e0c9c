#include "analysis/snapshot_set.h"

#include <algorithm>
#include <iterator>

namespace icekeel::analysis {

void SnapshotSet::add_range(Range range) {
  if (!ranges_.empty() && range.begin <= ranges_.back().end) {
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  } else {
    ranges_.push_back(range);
  }
}

SnapshotSet SnapshotSet::united_with(const SnapshotSet& other) const {
  std::vector<Range> merged;
  std::ranges::merge(ranges_, other.ranges_, std::back_inserter(merged));
  SnapshotSet united;
  for (const Range range : merged) united.add_range(range);
  return united;
}

SnapshotFilter::SnapshotFilter(const std::vector<bool>& chosen) : chosen_before_(chosen.size() + 1) {
  for (std::size_t i = 0; i < chosen.size(); ++i)
    chosen_before_[i + 1] = chosen_before_[i] + (chosen[i] ? 1 : 0);
}

bool SnapshotFilter::meets(const SnapshotSet& set) const {
  return std::ranges::any_of(set.ranges(), [&](SnapshotSet::Range range) {
    return chosen_before_[range.end] > chosen_before_[range.begin];
  });
}

std::optional<std::uint32_t> SnapshotFilter::only_one_in(const SnapshotSet& set) const {
  std::optional<std::uint32_t> found;
  for (const SnapshotSet::Range range : set.ranges()) {
    const std::uint32_t count = chosen_before_[range.end] - chosen_before_[range.begin];
    if (count == 0) continue;
    if (count > 1 || found) return std::nullopt;
    found =
        std::ranges::upper_bound(chosen_before_, chosen_before_[range.begin]) - chosen_before_.begin() - 1;
  }
  return found;
}

}  // namespace icekeel::analysis
