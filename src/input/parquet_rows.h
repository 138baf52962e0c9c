#pragma once

#include "input/options.h"
#include "rows/read/parquet/parquet_notes.h"
#include "rows/read/projection.h"

namespace icekeel::input {

/// The rows of a Parquet file that belongs to no table, with its columns matched to `fields` by name. A value
/// takes its field's type exactly, or is refused. Its arguments must outlive it.
class ParquetRows {
 public:
  ParquetRows(std::shared_ptr<const io::InputFile> file, const std::vector<Field>& fields,
              const InputOptions& options);
  ParquetRows(const ParquetRows&) = delete;
  ParquetRows& operator=(const ParquetRows&) = delete;

  /// The rows have the fields of `columns()`.
  std::optional<rows::StoredRows> next();
  /// The file's wanted columns, in the file's own types.
  const std::vector<Field>& columns() const { return columns_; }
  /// Whether a value so far was stored in Spark's old calendar, and had to be moved.
  bool has_moved_dates() const { return has_moved_dates_; }

 private:
  std::vector<Field> columns_;
  rows::ParquetNotes notes_;
  std::unique_ptr<rows::StoredFile> file_;
  bool truncates_times_;
  bool has_moved_dates_ = false;
  std::vector<rows::ColumnSource> sources_;
};

/// Returns false if both types are spatial, with different reference systems or edge algorithms.
bool has_same_reference_system(const Type& a, const Type& b);

/// From a batch of `columns` to one of `fields`. An error names the row.
rows::Batch conform(const rows::StoredRows& rows, const std::vector<Field>& columns,
                    const std::vector<Field>& fields, const InputOptions& options);

}  // namespace icekeel::input
