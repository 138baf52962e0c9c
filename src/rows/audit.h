#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rows/write/partitioner.h"
#include "table/placed_file.h"

namespace icekeel::rows {

/// Of the values of a primitive array, nulls and NaNs aside. Null if it has no others.
struct Extent {
  Value least;
  Value greatest;
  std::int64_t nans = 0;
};
Extent extent_of(const arrow::Array& array);

/// Holds the stored rows of a data file, deleted ones too, against what its manifest entry says of them: the
/// partition, bounds and counts by which readers skip it. Its arguments must outlive it.
class EntryAudit {
 public:
  /// The batches have the fields of `schema`. `file` has its details. The partition goes unchecked if the
  /// spec has an unknown transform, or a source that `schema` lacks.
  EntryAudit(const Schema& schema, const PartitionSpec& spec, const ContentFile& file);

  /// Says what is wrong with these rows, if anything.
  std::optional<std::string> add(const Batch& batch);
  /// Takes in the counts of another audit, of other rows of the same file.
  void merge(const EntryAudit& other);
  /// Once every row has been added: says which count is wrong, if any.
  std::optional<std::string> finish() const;

 private:
  struct Tally {
    Column column;
    std::optional<Value> lower;
    std::optional<Value> upper;
    std::int64_t nulls = 0;
    std::int64_t nans = 0;
  };

  const Schema& schema_;
  const ContentFile& file_;
  std::optional<Partitioner> partitioner_;
  std::vector<Tally> tallies_;
  std::int64_t rows_ = 0;
};

}  // namespace icekeel::rows
