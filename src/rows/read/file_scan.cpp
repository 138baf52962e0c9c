#include "rows/read/file_scan.h"

#include <arrow/array/builder_primitive.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/units.h"
#include "format/metadata_columns.h"
#include "format/unknown_partition.h"
#include "rows/arrow_status.h"
#include "rows/read/mapping.h"
#include "rows/read/unmapped.h"

namespace icekeel::rows {
namespace {

Constants constants_of(const TableMetadata& metadata, const table::PlacedFile& data) {
  Constants constants = {{row_file_id, data.file.path}, {row_spec_id, std::int64_t{data.spec_id}}};
  const PartitionSpec* spec = metadata.find_spec(data.spec_id);
  if (spec == nullptr) return constants;
  const std::vector<Value> values = decode_key(data.file.partition);
  const std::vector<bool> unknown = unknown_values(data.file.partition);
  for (std::size_t i = 0; i < spec->fields.size(); ++i) {
    const PartitionField& field = spec->fields[i];
    if (field.transform.kind == TransformKind::identity && !unknown.at(i))
      constants.emplace(field.source_ids.at(0), values.at(i));
  }
  return constants;
}

void keep_encoding(StoredField& field, KeptEncoding kept) {
  field.keeps_dictionary =
      kept.dictionaries && field.wanted_as != nullptr && field.wanted_as->kind == TypeKind::string;
  field.keeps_pages = kept.pages;
  for (StoredField& child : field.children) keep_encoding(child, kept);
}

/// Each null of `stored` as `first + step * row`.
ArrayPtr fill_nulls(const ArrayPtr& stored, std::int64_t first, std::int64_t step) {
  if (stored->null_count() == 0) return stored;
  const auto& values = static_cast<const arrow::Int64Array&>(*stored);
  arrow::Int64Builder filled;
  check(filled.Reserve(values.length()));
  for (std::int64_t row = 0; row < values.length(); ++row) {
    filled.UnsafeAppend(values.IsValid(row) ? values.Value(row) : first + (step * row));
  }
  return checked(filled.Finish());
}

}  // namespace

Selection::Selection(const Schema& schema, std::vector<Field> columns, Predicate filter,
                     SqlEvaluator evaluate_sql)
    : columns_(std::move(columns)),
      filter_(std::move(filter)),
      tested_(fields_to_test(filter_, with_metadata_columns(schema).fields)),
      evaluate_sql_(std::move(evaluate_sql)) {}

Selection::Selection(const Schema& schema, KeptEncoding kept) : Selection(schema, schema.fields) {
  kept_encoding_ = kept;
}

FileScan::FileScan(const table::Table& table, const table::ScanTask& task, const Selection& selection,
                   DeleteLoader& deletes, FilePart part)
    : data_(task.data),
      selection_(selection),
      loaded_positions_(deletes.positions_for(task)),
      deleted_keys_(deletes.keys_for(task, loaded_positions_)) {
  in_file("data file", task.data.file.path, [&] { open(table, part); });
}

FileScan::FileScan(const table::Table& table, const table::PlacedFile& data, const Selection& selection,
                   const Positions& dead, FilePart part)
    : data_(data), selection_(selection), deleted_positions_(dead) {
  in_file("data file", data.file.path, [&] { open(table, part); });
}

void FileScan::open(const table::Table& table, FilePart part) {
  file_ = open_stored_file(*table.store, data_.file);
  std::vector<StoredField>& stored = file_->fields();
  const auto needs_no_rules = [](const StoredField& field) { return field.id && field.children.empty(); };
  if (!std::ranges::all_of(stored, needs_no_rules)) apply_name_rules(name_rules(table.metadata), stored);
  const Constants constants = constants_of(table.metadata, data_);
  for (const auto& keys : deleted_keys_)
    keys_.push_back(find_sources(keys->columns().fields, stored, constants));
  tested_ = find_sources(selection_.tested(), stored, constants);
  columns_ = find_sources(selection_.columns(), stored, constants);
  for (StoredField& field : stored) keep_encoding(field, selection_.kept_encoding());
  // A stored null in a lineage column is replaced by an inherited value on read, so the column's statistics
  // would mislead.
  const Predicate prunable = replace_tests(selection_.filter(), [](const Predicate& test) {
    return test.field_id >= last_updated_sequence_field_id ? Predicate{} : test;
  });
  counts_.groups = file_->start(prunable, part);
}

Batch FileScan::read_columns(const std::vector<ColumnSource>& sources, const StoredRows& rows) const {
  Batch batch = project(sources, file_->fields(), rows.batch);
  const table::PlacedFile& data = data_;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const int id = sources[i].field->id;
    ArrayPtr& column = batch.columns[i];
    if (id == row_position_id) {
      column = fill_nulls(column, rows.first_position, 1);
    } else if (id == row_id_field_id && data.file.first_row_id) {
      column = fill_nulls(column, *data.file.first_row_id + rows.first_position, 1);
    } else if (id == last_updated_sequence_field_id && data.file.first_row_id && data.sequence_number) {
      column = fill_nulls(column, *data.sequence_number, 0);
    }
  }
  return batch;
}

std::optional<Batch> FileScan::choose_rows(const StoredRows& rows) {
  const std::int64_t count = rows.batch.rows;
  counts_.rows_read += count;
  const auto deleted = deleted_positions_.between(rows.first_position, rows.first_position + count);
  if (deleted.empty() && keys_.empty() && selection_.filter().test == Test::always) {
    last_position_ = rows.first_position + count - 1;
    return read_columns(columns_, rows);
  }

  RowMask mask(count, 1);
  for (const std::int64_t position : deleted) mask[position - rows.first_position] = 0;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    deleted_keys_[i]->keep_live(read_columns(keys_[i], rows), data_.sequence_number.value(), mask);
  }
  counts_.rows_deleted += std::ranges::count(mask, 0);
  keep_matching(selection_.filter(), selection_.tested(), read_columns(tested_, rows),
                selection_.evaluate_sql(), mask);

  const std::vector<std::int32_t> kept = kept_rows(mask);
  if (kept.empty()) return std::nullopt;
  last_position_ = rows.first_position + kept.back();
  Batch batch = read_columns(columns_, rows);
  return std::ssize(kept) == count ? batch : take(batch, kept);
}

std::optional<std::string> FileScan::miscount() const {
  const ContentFile& file = data_.file;
  if (file.record_count < 0 || file_->row_count().value_or(file.record_count) == file.record_count)
    return std::nullopt;
  return fmt::format("{} holds {}, and its manifest entry says {}", file.path,
                     counted(*file_->row_count(), "row"), file.record_count);
}

void FileScan::refuse_miscount() const {
  if (const auto problem = miscount()) {
    throw Error(ErrorKind::invalid, *problem,
                "Nothing was changed. If the file was overwritten, restore it first.");
  }
}

void FileScan::refuse_unmapped_columns(const TableMetadata& metadata) const {
  if (const auto columns = unmapped_columns(metadata, file_->fields()); !columns.empty())
    throw unmapped_error(data_.file.path, columns);
}

std::optional<Batch> FileScan::next() {
  return in_file("data file", data_.file.path, [&]() -> std::optional<Batch> {
    while (const auto rows = file_->next()) {
      check_cancelled();
      if (rows->batch.rows == 0) continue;
      if (auto batch = choose_rows(*rows)) return batch;
    }
    return std::nullopt;
  });
}

}  // namespace icekeel::rows
