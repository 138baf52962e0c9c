#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

namespace icekeel::analysis {

/// A set of snapshots, stored as ranges of their indexes in the table's metadata. A file stays live from one
/// commit until another, so the snapshots that reference it nearly always form one range.
class SnapshotSet {
 public:
  /// Positions must be added in rising order.
  void add(std::uint32_t position) { add_range({position, position + 1}); }
  SnapshotSet united_with(const SnapshotSet& other) const;

  auto operator<=>(const SnapshotSet&) const = default;

  /// A half-open range of snapshot indexes.
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    auto operator<=>(const Range&) const = default;
  };
  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  void add_range(Range range);

  std::vector<Range> ranges_;
};

/// Tests quickly whether a `SnapshotSet` contains any of some chosen snapshots.
class SnapshotFilter {
 public:
  /// `chosen` is indexed by snapshot.
  explicit SnapshotFilter(const std::vector<bool>& chosen);
  bool meets(const SnapshotSet& set) const;
  /// The chosen snapshot that the set contains, if it contains exactly one.
  std::optional<std::uint32_t> only_one_in(const SnapshotSet& set) const;

 private:
  std::vector<std::uint32_t> chosen_before_;
};

}  // namespace icekeel::analysis
