#include "rows/read/deletes/delete_files.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "format/deletes/deletion_vector.h"
#include "format/metadata_columns.h"
#include "rows/read/mapping.h"
#include "rows/read/projection.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

/// A delete file that lacks one of its columns would read as nulls, and so delete the wrong rows.
void require_stored(const std::vector<ColumnSource>& sources) {
  for (const ColumnSource& source : sources) {
    if (source.stored == nullptr) fail_invalid("the file lacks the column {}", source.field->name);
    require_stored(source.children);
  }
}

bool for_each_batch(const table::Table& table, const ContentFile& file, const std::vector<Field>& fields,
                    const std::vector<NameRule>& rules, const std::function<bool(const Batch&)>& visit) {
  const auto stored = open_stored_file(*table.store, file);
  apply_name_rules(rules, stored->fields());
  const auto sources = find_sources(fields, stored->fields(), {});
  require_stored(sources);
  stored->start({}, {});
  while (const auto rows = stored->next()) {
    check_cancelled();
    if (!visit(project(sources, stored->fields(), rows->batch))) return false;
  }
  if (file.record_count >= 0 && stored->row_count() != file.record_count) {
    fail_invalid("the file holds {} deletes, and its manifest entry says {}", stored->row_count().value_or(0),
                 file.record_count);
  }
  return true;
}

void add_positions(const Batch& batch, PositionsByFile& found) {
  const auto& paths = static_cast<const arrow::StringArray&>(*batch.columns[0]);
  const auto& positions = static_cast<const arrow::Int64Array&>(*batch.columns[1]);
  if (paths.null_count() != 0 || positions.null_count() != 0)
    fail_invalid("a delete has no path or no position");
  auto current = found.end();
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const std::string_view path = paths.GetView(row);
    if (current == found.end() || current->first != path)
      current = found.try_emplace(std::string(path)).first;
    if (positions.Value(row) < 0) fail_invalid("a delete has the position {}", positions.Value(row));
    current->second.add(positions.Value(row));
  }
}

PositionsByFile read_vector(const table::Table& table, const ContentFile& file) {
  check_cancelled();
  if (!file.referenced_data_file || !file.content_offset || !file.content_size_bytes) {
    fail_invalid("the file's manifest entry lacks the vector's data file, offset or size");
  }
  Positions positions = decode_deletion_vector(
      read_range(*table.store->open(file.path), *file.content_offset, *file.content_size_bytes));
  if (positions.size() != file.record_count) {
    fail_invalid("the vector at offset {} deletes {} rows, and its manifest entry says {}",
                 *file.content_offset, positions.size(), file.record_count);
  }
  PositionsByFile found;
  found.emplace(*file.referenced_data_file, std::move(positions));
  return found;
}

}  // namespace

PositionsByFile read_position_deletes(const table::Table& table, const ContentFile& file) {
  return in_file("delete file", file.path, [&] {
    if (file.is_deletion_vector()) return read_vector(table, file);
    const std::vector<Field> fields = position_delete_columns();
    std::vector<NameRule> rules;
    for (const Field& field : fields) rules.push_back({{field.name}, field.id});
    PositionsByFile found;
    for_each_batch(table, file, fields, rules, [&](const Batch& batch) {
      add_positions(batch, found);
      return true;
    });
    return found;
  });
}

std::size_t memory_bytes(const PositionsByFile& by_file) {
  constexpr std::size_t bytes_per_entry = 256;
  std::size_t bytes = 0;
  for (const auto& [path, positions] : by_file)
    bytes += bytes_per_entry + path.size() + positions.memory_bytes();
  return bytes;
}

RowKeys EqualityColumns::keys_of(const Batch& batch) const {
  std::vector<ArrayPtr> columns;
  for (const int id : ids) columns.push_back(field_values(fields, batch, id));
  return {columns, batch.rows};
}

EqualityColumns equality_columns(const TableMetadata& metadata, std::vector<int> ids) {
  if (ids.empty()) fail_invalid("the file's manifest entry has no equality_ids");
  std::ranges::sort(ids);
  EqualityColumns columns{.ids = std::move(ids)};
  for (const int id : columns.ids) {
    auto field = path_to_field(metadata, id);
    if (!field) fail_invalid("the file matches on field {}, which is in no schema of the table", id);
    columns.fields.push_back(*std::move(field));
  }
  return columns;
}

EqualityColumns equality_columns(const TableMetadata& metadata, const ContentFile& deletes) {
  return in_file("delete file", deletes.path, [&] {
    return equality_columns(metadata, deletes.details.equality_ids.value_or(std::vector<int>()));
  });
}

bool for_each_deleted_keys(const table::Table& table, const ContentFile& file, const EqualityColumns& columns,
                           const std::function<bool(const RowKeys& keys, std::int64_t count)>& visit) {
  return in_file("delete file", file.path, [&] {
    return for_each_batch(table, file, columns.fields, name_rules(table.metadata),
                          [&](const Batch& batch) { return visit(columns.keys_of(batch), batch.rows); });
  });
}

}  // namespace icekeel::rows
