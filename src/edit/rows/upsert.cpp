#include "edit/rows/upsert.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "format/metadata_columns.h"
#include "rows/values.h"
#include "rows/write/data_writer.h"
#include "rows/write/delete_writers.h"

namespace icekeel {
namespace {

using Partition = std::pair<int, PartitionKey>;

/// The new rows, by key.
class Source {
 public:
  Source(const TableMetadata& metadata, const Upsert& upsert)
      : schema_(metadata.current_schema()), rows_(upsert.rows) {
    std::vector<int> ids;
    for (const std::string& name : upsert.key_columns) {
      const bool is_top_level = std::ranges::contains(schema_.fields, name, &Field::name);
      const Column column = resolve_column(schema_, is_top_level ? std::vector{name} : split(name, '.'));
      const Type& type = column.field->type;
      if (column.repeated || type.is_nested() || type.kind == TypeKind::variant ||
          std::ranges::contains(ids, column.field->id)) {
        throw Error(ErrorKind::usage, fmt::format("{} cannot be a key", column.name()),
                    "Name each key once, and only primitive columns outside lists and maps.");
      }
      ids.push_back(column.field->id);
    }
    if (ids.empty()) throw Error(ErrorKind::usage, "an upsert needs a key", "Name at least one key column.");
    columns_ = equality_columns(metadata, ids);
    const RowKeys keys = keys_of(schema_.fields, rows_);
    for (std::int64_t row = 0; row < rows_.rows; ++row) {
      if (const std::int64_t first = by_key_.at(keys[row], row); first != row) {
        fail_invalid("new rows {} and {} have the same key", first + 1, row + 1);
      }
    }
  }

  const Batch& rows() const { return rows_; }
  const std::vector<Field>& key_fields() const { return columns_.fields; }

  /// For each row of `batch`, the new row with its key, or -1.
  std::vector<std::int32_t> look_up(const std::vector<Field>& fields, const Batch& batch) const {
    const RowKeys keys = keys_of(fields, batch);
    std::vector<std::int32_t> found(batch.rows, -1);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      if (const std::int64_t* match = by_key_.find(keys[row])) found[row] = static_cast<std::int32_t>(*match);
    }
    return found;
  }

  /// True for at least every row that has one of the keys.
  Predicate key_filter() const {
    std::vector<Predicate> terms;
    for (const int id : columns_.ids) {
      const Type type = find_column(schema_, id)->field->type;
      const ArrayPtr column = field_values(schema_.fields, rows_, id);
      std::vector<Predicate> ways;
      std::optional<std::pair<Value, Value>> range;
      for (std::int64_t row = 0; row < rows_.rows; ++row) {
        const Value value = value_at(*column, row);
        if (is_null(value) && ways.empty()) ways.push_back(column_test(Test::is_null, id, type));
        if (is_null(value)) continue;
        if (!range) range = {value, value};
        if (sql_order(value, range->first) < 0) range->first = value;
        if (sql_order(value, range->second) > 0) range->second = value;
      }
      if (range) {
        ways.push_back(all_of({column_test(Test::greater_equal, id, type, {range->first}),
                               column_test(Test::less_equal, id, type, {range->second})}));
      }
      terms.push_back(any_of(std::move(ways)));
    }
    return all_of(std::move(terms));
  }

  /// The keys of these new rows, as the columns of an equality delete file.
  std::pair<Schema, Batch> keys_at(std::span<const std::int32_t> indexes) const {
    Schema keys{.fields = columns_.fields};
    Batch batch{.rows = rows_.rows};
    for (std::size_t i = 0; i < keys.fields.size(); ++i) {
      if (keys.fields[i].id != columns_.ids[i]) {
        throw Error(ErrorKind::unsupported, "equality deletes on a key inside a struct cannot be written",
                    "Use position deletes, or a top-level key.");
      }
      batch.columns.push_back(field_values(schema_.fields, rows_, columns_.ids[i]));
    }
    return {std::move(keys), take(batch, indexes)};
  }

 private:
  RowKeys keys_of(const std::vector<Field>& fields, const Batch& batch) const {
    return EqualityColumns{columns_.ids, fields}.keys_of(batch);
  }

  const Schema& schema_;
  const Batch& rows_;
  EqualityColumns columns_;
  KeyMap by_key_;
};

/// The new rows whose keys the table already has, by where it has them.
struct Matches {
  std::mutex mutex;
  std::map<Partition, std::vector<std::int32_t>> by_partition;
  /// By new row: the lowest id among the rows that it replaces.
  std::vector<Value> row_ids;
};

RowSearch search_for(const Source& source, Matches& matches) {
  const auto refine = [&](const PlacedFile& data, const Batch& batch, RowMask& mask) {
    std::vector<std::int32_t> found = source.look_up(source.key_fields(), batch);
    const arrow::Array& row_ids = *batch.columns[source.key_fields().size()];
    const std::scoped_lock lock(matches.mutex);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      mask[row] = found[row] >= 0 ? 1 : 0;
      if (found[row] < 0) continue;
      Value& lowest = matches.row_ids[found[row]];
      const Value id = value_at(row_ids, row);
      if (is_null(lowest) || id < lowest) lowest = id;
    }
    std::erase(found, -1);
    if (!found.empty()) matches.by_partition[{data.spec_id, data.file.partition}].append_range(found);
  };
  std::vector<Field> columns = source.key_fields();
  columns.push_back(lineage_columns().front());
  return {.filter = source.key_filter(), .refine = refine, .refine_columns = std::move(columns)};
}

/// All through one writer, so that each partition gains one file, wherever its rows were before.
std::vector<PlacedFile> write_new_rows(const Table& table, const Upsert& upsert, const Matches& matches,
                                       const Resources& resources, NewFiles& files) {
  Schema schema = table.metadata.current_schema();
  Batch rows = upsert.rows;
  if (table.metadata.format_version > 2 && !upsert.uses_equality_deletes) {
    const Type id_type{.kind = TypeKind::int64};
    schema.fields.append_range(lineage_columns());
    rows.columns.append_range(
        std::array{array_of(id_type, matches.row_ids), repeated(id_type, {}, rows.rows)});
  }
  DataWriter writer(table, files, schema, {.memory_bytes = resources.memory_bytes / 2});
  writer.write(rows);
  return writer.finish();
}

/// Flink deletes a key only in its new row's partition. A row that moves needs it deleted in its old one too.
std::vector<PlacedFile> delete_keys(const Table& table, const Source& source,
                                    std::map<Partition, std::vector<std::int32_t>> by_partition,
                                    NewFiles& files) {
  const PartitionSpec& current = table.metadata.default_spec();
  for (const PartitionRows& group :
       Partitioner(current, table.metadata.current_schema()).split(source.rows())) {
    by_partition[{current.id, group.partition}].append_range(group.rows);
  }
  std::vector<PlacedFile> written;
  for (auto& [partition, rows] : by_partition) {
    const PartitionSpec* spec = table.metadata.find_spec(partition.first);
    if (spec == nullptr)
      fail_invalid("some rows are under the partition spec {}, which the table has lost", partition.first);
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    const auto [schema, keys] = source.keys_at(rows);
    written.push_back(write_equality_deletes(table, files, *spec, partition.second, schema, {&keys, 1}));
  }
  return written;
}

}  // namespace

RowChangeResult upsert_rows(const Table& table, const Upsert& upsert, const Resources& resources) {
  RowChangeOptions options = upsert.options;
  if (upsert.uses_equality_deletes) options.mode = WriteMode::merge_on_read;
  const RowChangeRules rules = row_change_rules(table, "merge", options);
  const Schema& schema = table.metadata.current_schema();
  check_batch(schema, upsert.rows);
  const Source source(table.metadata, upsert);
  Matches matches{.row_ids = std::vector<Value>(upsert.rows.rows)};
  const Targets targets(table, options.branch, search_for(source, matches), resources);
  RowMask is_new(upsert.rows.rows, 1);
  for (const auto& [partition, rows] : matches.by_partition) {
    for (const std::int32_t row : rows) is_new[row] = 0;
  }

  NewFiles files(table);
  SnapshotChange change = change_to(targets, rules);
  if (upsert.uses_equality_deletes) {
    change.added = delete_keys(table, source, matches.by_partition, files);
  } else {
    change = write_row_change(targets, rules, /*update=*/{}, files);
  }
  change.added.append_range(write_new_rows(table, upsert, matches, resources, files));

  RowChangeResult result = commit_row_change(targets, std::move(change), files, resources);
  result.rows_inserted = std::ranges::count(is_new, 1);
  return result;
}

}  // namespace icekeel
