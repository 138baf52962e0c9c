#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rows/write/partitioner.h"
#include "table/placed_file.h"

namespace icekeel::rows {

/// The minimum and maximum of a primitive array, ignoring nulls and NaNs, and its count of NaNs. Both values
/// are null if the array has no other values.
struct Extent {
  Value least;
  Value greatest;
  std::int64_t nans = 0;
};
Extent extent_of(const arrow::Array& array);

/// A check of a data file's stored rows, including deleted rows, against the partition, bounds and counts in
/// its manifest entry, by which readers skip the file. The constructor's arguments must outlive it.
class EntryAudit {
 public:
  /// The batches have the fields of `schema`, and `file` must have its `details`. The partition is not
  /// checked if the spec has an unknown transform, or a source column that `schema` lacks.
  EntryAudit(const Schema& schema, const PartitionSpec& spec, const ContentFile& file);

  /// Says what is wrong with these rows, if anything.
  std::optional<std::string> add(const Batch& batch);
  /// Adds the counts of an audit of other rows of the same file.
  void merge(const EntryAudit& other);
  /// Once every row has been added: says which count is wrong, if any.
  std::optional<std::string> finish() const;

 private:
  /// The recorded bounds of one column, and its nulls and NaNs so far.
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
