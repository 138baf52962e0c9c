#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "rows/write/partitioner.h"
#include "rows/write/table_file.h"

namespace icekeel::rows {

struct DataWriterOptions {
  /// By default, the table's current spec.
  std::optional<int> spec_id;
  /// Every row is known to belong here, so none is looked at.
  std::optional<PartitionKey> partition;
  /// By default, the table's `write.target-file-size-bytes`.
  std::optional<std::int64_t> target_file_bytes;
  /// For rows that are not yet in a file. Less makes smaller row groups, and then more files.
  std::int64_t memory_bytes = 256 * mib;
  std::size_t open_files = 64;
  /// Each partition's rows come together, so one open file is enough.
  bool is_clustered = false;
  /// If given, they share out the columns of long batches.
  Workers* workers = nullptr;
  /// Of the files that the rows come from.
  FileTraits traits;
};

/// Throws if the table has no such spec.
const PartitionSpec& spec_to_write(const TableMetadata& metadata, int id);

/// Writes rows as data files of a table, each in its partition, and starts a new file at the target size.
/// A partition's rows keep their order. For one thread at a time; several writers may share `files`.
///
/// Rows wait in memory until their partition has enough to be worth an open file, so a write that touches
/// thousands of partitions lightly still makes one file for each.
class DataWriter {
 public:
  /// `schema` is that of the batches: the table's, perhaps followed by the lineage columns. Throws, before
  /// anything is written, if the table's spec or write properties cannot be obeyed.
  DataWriter(const table::Table& table, table::NewFiles& files, Schema schema,
             const DataWriterOptions& options = {});

  void write(const Batch& batch);
  /// Just these rows, of a batch that has been checked and split.
  void write(const Batch& batch, const PartitionRows& group) { route(batch, group); }
  /// The files, ready for `commit_snapshot`. None is empty.
  std::vector<table::PlacedFile> finish();

 private:
  /// A partition has waiting rows or an open file, never both.
  struct Outlet {
    std::vector<Batch> waiting;
    std::unique_ptr<TableFile> file;
    std::int64_t held_bytes = 0;
    std::int64_t last_used = 0;
  };
  using Outlets = std::map<PartitionKey, Outlet>;
  using Partition = Outlets::value_type;

  void route(const Batch& batch, const PartitionRows& group);
  void write_waiting(Partition& partition);
  void write_rows(Partition& partition, const Batch& batch, std::span<const std::int32_t> rows);
  void open(Partition& partition);
  void close(Outlet& outlet);
  void hold(Outlet& outlet, std::int64_t bytes);
  void free_memory();

  table::NewFiles& files_;
  Schema schema_;
  DataWriterOptions options_;
  PartitionSpec spec_;
  std::optional<Partitioner> partitioner_;
  ParquetSettings settings_;
  std::int64_t target_bytes_;

  Outlets outlets_;
  std::vector<Outlet*> open_;
  std::int64_t held_bytes_ = 0;
  std::int64_t uses_ = 0;
  std::vector<table::PlacedFile> finished_;
};

}  // namespace icekeel::rows
