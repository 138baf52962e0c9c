#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rows/matching.h"
#include "rows/read/deletes/delete_loader.h"
#include "rows/read/projection.h"

namespace icekeel::rows {

/// What the batches of a scan may keep of their files' encoding. See `StoredField`.
struct KeptEncoding {
  /// Only for a scan without equality deletes.
  bool dictionaries = false;
  bool pages = false;
};

/// The projection and filter of a scan.
class Selection {
 public:
  /// `columns` are top-level fields of `schema`, perhaps narrowed, or metadata columns. The filter may name
  /// any of either. `evaluate_sql` is needed only if it has opaque terms.
  Selection(const Schema& schema, std::vector<Field> columns, Predicate filter = {},
            SqlEvaluator evaluate_sql = {});

  /// All of `schema`, with no filter, for a rewrite.
  Selection(const Schema& schema, KeptEncoding kept);

  KeptEncoding kept_encoding() const { return kept_encoding_; }
  const std::vector<Field>& columns() const { return columns_; }
  const Predicate& filter() const { return filter_; }
  const std::vector<Field>& tested() const { return tested_; }
  const SqlEvaluator& evaluate_sql() const { return evaluate_sql_; }

 private:
  std::vector<Field> columns_;
  Predicate filter_;
  std::vector<Field> tested_;
  SqlEvaluator evaluate_sql_;
  KeptEncoding kept_encoding_;
};

/// The row groups and rows that one file scan read.
struct FileScanCounts {
  GroupCounts groups;
  /// The rows read before applying deletes and the filter.
  std::int64_t rows_read = 0;
  std::int64_t rows_deleted = 0;
};

/// A scan of the live rows of one data file that match a selection, in file order. Every error names the file
/// at fault. The constructor's arguments must outlive it.
class FileScan {
 public:
  FileScan(const table::Table& table, const table::ScanTask& task, const Selection& selection,
           DeleteLoader& deletes, FilePart part = {});

  /// Scans with `dead` as the only deletes.
  FileScan(const table::Table& table, const table::PlacedFile& data, const Selection& selection,
           const Positions& dead, FilePart part = {});
  FileScan(const FileScan&) = delete;
  FileScan& operator=(const FileScan&) = delete;

  /// Never returns an empty batch.
  std::optional<Batch> next();
  /// The file position of the last row of the last batch.
  std::int64_t last_position() const { return last_position_; }
  const FileScanCounts& counts() const { return counts_; }
  /// After the whole file is read, returns a sentence if its row count differs from its manifest entry. The
  /// file may then have been replaced, so a reader should warn and a writer must stop.
  std::optional<std::string> miscount() const;
  void refuse_miscount() const;
  /// For a rewrite. Throws if the file stores a column that no field id or name mapping lets it read.
  void refuse_unmapped_columns(const TableMetadata& metadata) const;
  std::vector<RowGroupBounds> row_group_bounds() const { return file_->row_group_bounds(); }
  /// The file's real size, which its entry may have wrong.
  std::int64_t size_bytes() const { return file_->size_bytes; }

 private:
  void open(const table::Table& table, FilePart part);
  Batch read_columns(const std::vector<ColumnSource>& sources, const StoredRows& rows) const;
  std::optional<Batch> choose_rows(const StoredRows& rows);

  const table::PlacedFile& data_;
  const Selection& selection_;
  Positions loaded_positions_;
  const Positions& deleted_positions_ = loaded_positions_;
  std::vector<std::shared_ptr<const DeletedKeys>> deleted_keys_;

  std::unique_ptr<StoredFile> file_;
  std::vector<ColumnSource> columns_;
  std::vector<ColumnSource> tested_;
  std::vector<std::vector<ColumnSource>> keys_;
  FileScanCounts counts_;
  std::int64_t last_position_ = -1;
};

}  // namespace icekeel::rows
