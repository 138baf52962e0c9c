#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "format/manifest/manifest_entry.h"
#include "io/store.h"
#include "rows/batch.h"
#include "rows/write/encode/parquet_settings.h"

namespace icekeel::rows {

/// Throws unless `batch` has a column for each field of `schema`, of the Arrow type that we use for it.
void check_batch(const Schema& schema, const Batch& batch);

/// A writer of one Parquet file. Not thread-safe. Its errors do not name the file. After an error, or if the
/// writer is destroyed unfinished, the file has no footer, so that no reader can mistake it for a complete
/// file.
class ParquetWriter {
 public:
  ParquetWriter(std::unique_ptr<io::OutputFile> file, const Schema& schema,
                const ParquetSettings& settings = {});
  ~ParquetWriter();
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;

  void write(const Batch& batch);
  /// Only these rows, in this order. The batch must have passed `check_batch`.
  void write(const Batch& batch, std::span<const std::int32_t> rows);

  /// Previews rows that will be written in smaller parts, so that encodings are chosen from all of them. At
  /// least one row must be written next.
  void expect(const Batch& batch, std::span<const std::int32_t> rows);

  std::int64_t rows() const;
  /// The memory that the current row group holds.
  std::int64_t held_bytes() const;
  /// The file's size so far, with pages that are not yet compressed at their plain size.
  std::int64_t estimated_bytes() const;
  /// Frees the held bytes, by ending the row group early.
  void end_row_group();

  /// Closes the file. The result has its format, size, row count and statistics, but no path or partition.
  ContentFile finish();

 private:
  struct State;

  template <typename Write>
  void unless_abandoned(Write write);

  std::unique_ptr<State> state_;
};

}  // namespace icekeel::rows
