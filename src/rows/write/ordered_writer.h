#pragma once

#include <map>

#include "rows/scan.h"
#include "rows/sort/sort_keys.h"
#include "rows/sort/sorter.h"
#include "rows/write/data_writer.h"

namespace icekeel::rows {

/// A writer that takes rows in any order, and produces files in the table's sort order and of the target
/// size, however many partitions the rows span. It uses about half of the memory budget. Not thread-safe. The
/// constructor's arguments must outlive it.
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
