#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace icekeel::analysis {

/// Snapshots, by their positions in the table's metadata, as ranges. A file stays in the table from one
/// commit to another, so the set of those that hold it is nearly always one range.
class SnapshotSet {
 public:
  /// Positions must be added in rising order.
  void add(std::uint32_t position) { add_range({position, position + 1}); }
  SnapshotSet united_with(const SnapshotSet& other) const;

  auto operator<=>(const SnapshotSet&) const = default;

 private:
  friend class SnapshotFilter;
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    auto operator<=>(const Range&) const = default;
  };

  void add_range(Range range);

  std::vector<Range> ranges_;
};

/// Says quickly whether a set holds any of some chosen snapshots.
class SnapshotFilter {
 public:
  /// `chosen` is by position.
  explicit SnapshotFilter(const std::vector<bool>& chosen);
  bool meets(const SnapshotSet& set) const;

 private:
  std::vector<std::uint32_t> chosen_before_;
};

}  // namespace icekeel::analysis
