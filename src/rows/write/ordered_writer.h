#pragma once

#include <map>

#include "rows/scan.h"
#include "rows/sort/sort_keys.h"
#include "rows/sort/sorter.h"
#include "rows/write/data_writer.h"

namespace icekeel::rows {

/// Writes rows that come in any order as the files that their table wants: in its sort order, and of the
/// target size however many partitions they are spread over. It takes about half of the memory. For one
/// thread at a time; its arguments must outlive it.
class OrderedWriter {
 public:
  /// `schema` is that of the batches, and `traits` those of the files that they come from, as for a
  /// `DataWriter`.
  OrderedWriter(const table::Table& table, table::NewFiles& files, Schema schema, const Resources& resources,
                int spec_id, FileTraits traits = {});

  void write(const Batch& batch);
  std::vector<table::PlacedFile> finish();

 private:
  DataWriterOptions options(std::int64_t memory_bytes) const;

  const table::Table& table_;
  table::NewFiles& files_;
  Schema schema_;
  const Resources& resources_;
  const PartitionSpec& spec_;
  FileTraits traits_;
  SortOrder order_;
  Partitioner partitioner_;
  KeyMaker keys_of_;
  /// The first few partitions of an unsorted table are written as they come, and the rest are sorted first.
  std::map<PartitionKey, DataWriter> direct_;
  Sorter sorter_;
};

}  // namespace icekeel::rows
