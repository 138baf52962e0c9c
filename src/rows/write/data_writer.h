#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "rows/write/partitioner.h"
#include "rows/write/table_file.h"

namespace icekeel::rows {

/// The options of a `DataWriter`.
struct DataWriterOptions {
  /// By default, the table's current spec.
  std::optional<int> spec_id;
  /// If set, every row is known to belong to this partition, and partition values are not computed.
  std::optional<PartitionKey> partition;
  /// By default, the table's `write.target-file-size-bytes`.
  std::optional<std::int64_t> target_file_bytes;
  /// The budget for rows that are not yet in a file. A lower budget gives smaller row groups, and then more
  /// files.
  std::int64_t memory_bytes = 256 * mib;
  std::size_t open_files = 64;
  /// Each partition's rows come together, so one open file is enough.
  bool is_clustered = false;
  /// If set, these workers encode the columns of long batches in parallel.
  Workers* workers = nullptr;
  /// The traits of the files that the rows come from.
  FileTraits traits;
};

/// Throws if the table has no such spec.
const PartitionSpec& spec_to_write(const TableMetadata& metadata, int id);

/// A rolling, partitioned writer of data files, which starts a new file at the target size. A partition's
/// rows keep their order. Not thread-safe, but several writers may share `files`.
///
/// Rows are buffered until their partition has enough to justify an open file, so a write that adds a few
/// rows to each of thousands of partitions still makes one file for each.
class DataWriter {
 public:
  /// `schema` is the schema of the batches: the table's, optionally followed by the lineage columns. Throws,
  /// before anything is written, if the table's spec or write properties are not supported.
  DataWriter(const table::Table& table, table::NewFiles& files, Schema schema,
             const DataWriterOptions& options = {});

  void write(const Batch& batch);
  /// Writes only these rows of a batch that has already been checked and split.
  void write(const Batch& batch, const PartitionRows& group) { route(batch, group); }
  /// The files since the last call, ready for `commit_snapshot`. None is empty.
  std::vector<table::PlacedFile> finish();

 private:
  /// The output of one partition, which has buffered rows or an open file, never both.
  struct PartitionOutput {
    std::vector<Batch> waiting;
    std::unique_ptr<TableFile> file;
    std::int64_t held_bytes = 0;
    std::int64_t last_used = 0;
  };
  using PartitionOutputs = std::map<PartitionKey, PartitionOutput>;
  using Partition = PartitionOutputs::value_type;

  void route(const Batch& batch, const PartitionRows& group);
  void write_waiting(Partition& partition);
  void write_rows(Partition& partition, const Batch& batch, std::span<const std::int32_t> rows);
  void open(Partition& partition);
  void close(PartitionOutput& output);
  void hold(PartitionOutput& output, std::int64_t bytes);
  void free_memory();

  table::NewFiles& files_;
  Schema schema_;
  DataWriterOptions options_;
  PartitionSpec spec_;
  std::optional<Partitioner> partitioner_;
  ParquetSettings settings_;
  std::int64_t target_bytes_;

  PartitionOutputs outputs_;
  std::vector<PartitionOutput*> open_;
  std::int64_t held_bytes_ = 0;
  std::int64_t uses_ = 0;
  std::vector<table::PlacedFile> finished_;
};

}  // namespace icekeel::rows
