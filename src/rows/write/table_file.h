#pragma once

#include <span>
#include <string>

#include "rows/write/encode/parquet_writer.h"
#include "table/placed_file.h"
#include "table/write/new_files.h"

namespace icekeel::rows {

/// With the footer keys that Java writes.
ParquetSettings with_footer_keys(ParquetSettings settings, FileContent content, const Schema& schema);

/// One new Parquet file in one known partition of a table. Its errors name the file.
class TableFile {
 public:
  /// Nothing checks that the rows belong to `partition`. `settings` come from `parquet_settings`.
  TableFile(table::NewFiles& files, FileContent content, const PartitionSpec& spec, PartitionKey partition,
            const Schema& schema, const ParquetSettings& settings);

  void write(const Batch& batch);
  /// Writes only the first `count` of these rows. The others may be written next. The batch must have passed
  /// `check_batch`.
  void write(const Batch& batch, std::span<const std::int32_t> rows, std::size_t count);
  void end_row_group();
  /// Gives access to the writer's sizes.
  const ParquetWriter& parquet() const { return *writer_; }

  table::PlacedFile finish();

 private:
  FileContent content_;
  int spec_id_;
  PartitionKey partition_;
  std::string location_;
  std::unique_ptr<ParquetWriter> writer_;
};

}  // namespace icekeel::rows
