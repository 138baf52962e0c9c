#pragma once

// Where data files lie in a table's sort order or layout, by their column bounds alone.

#include <map>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::analysis {

/// By the counts of the file's manifest entry.
bool has_only_nulls_and_nans(const ContentFile& file, int field_id);

/// A file's range in the order, with its two ends packed as partition keys are. They are empty if unknown.
struct SortRange {
  std::string lower;
  std::string upper;
  std::uint16_t first_leaf = 0;
  std::uint16_t last_leaf = 0;
};

/// Reads files' ranges from their manifest entries. Thread-safe. The analysis must outlive it.
class SortRangeReader {
 public:
  explicit SortRangeReader(const TableAnalysis& analysis);

  /// False if the table has no order that bounds can show.
  bool has_order() const { return !fields_.empty(); }
  SortRange read(const ContentFile& file) const;

 private:
  /// What a column's bounds mean.
  struct BoundsFormat {
    Type type;
    std::optional<std::size_t> length;
  };
  /// Null for a column without values, and nothing if the bounds are unknown.
  std::optional<std::pair<Value, Value>> bounds_of(const ContentFile& file, int field_id) const;

  std::span<const table::Cut> cuts_;
  std::vector<SortField> fields_;
  std::map<int, BoundsFormat> formats_;
};

/// The ranges of all the data files, in a fifth of the memory that they would need as `Value`s.
class SortRanges {
 public:
  explicit SortRanges(std::size_t files) : places_(files), extents_(files) {}

  void set(std::size_t file, const SortRange& range);
  /// Fills in `extents`, `overlapping` and `sort_ranks`.
  void rank(TableAnalysis& analysis) &&;

 private:
  /// Where a file's two ends are in `bytes_`.
  struct Place {
    std::size_t start = 0;
    std::uint32_t lower_bytes = 0;
    std::uint32_t upper_bytes = 0;
  };
  void rank_ends(std::span<const std::uint32_t> files);

  std::string bytes_;
  std::vector<Place> places_;
  std::vector<SortExtent> extents_;
};

}  // namespace icekeel::analysis
