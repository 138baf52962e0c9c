#include "lab/upsert.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/mutex.h"
#include "edit/merge/key_filter.h"
#include "edit/merge/merge.h"
#include "rows/values.h"
#include "rows/write/data_writer.h"
#include "rows/write/delete_writers.h"

namespace icekeel::lab {
namespace {

/// The numbers of the new rows whose keys must be deleted, by spec id and partition.
using RowsByPartition = std::map<std::pair<int, PartitionKey>, std::set<std::int32_t>>;

/// Finds the partitions in which the table already has the keys of the new rows.
class OldPartitions {
 public:
  OldPartitions(const Schema& schema, const rows::EqualityColumns& key, const rows::Batch& rows) : key_(key) {
    const rows::RowKeys keys = rows::EqualityColumns{key.ids, schema.fields}.keys_of(rows);
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      if (const std::int64_t first = new_rows_.at(keys[row], row); first != row)
        fail_invalid("new rows {} and {} have the same key", first + 1, row + 1);
    }
  }

  /// Narrows `mask` to the rows of `batch` that have one of the keys. Called from many threads.
  void match(const table::PlacedFile& data, const rows::Batch& batch, rows::RowMask& mask) {
    const rows::RowKeys keys = key_.keys_of(batch);
    const MutexLock lock(mutex_);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      const std::int64_t* new_row = new_rows_.find(keys[row]);
      mask[row] = new_row != nullptr ? 1 : 0;
      if (new_row != nullptr)
        found_[{data.spec_id, data.file.partition}].insert(static_cast<std::int32_t>(*new_row));
    }
  }

  RowsByPartition found() {
    const MutexLock lock(mutex_);
    return found_;
  }

 private:
  const rows::EqualityColumns& key_;
  rows::KeyMap new_rows_;
  Mutex mutex_;
  RowsByPartition found_ GUARDED_BY(mutex_);
};

/// Flink deletes a key only in its new row's partition. A row that moves needs it deleted in its old one too.
std::vector<table::PlacedFile> delete_keys(const table::Table& table, const rows::EqualityColumns& key,
                                           const rows::Batch& rows, RowsByPartition by_partition,
                                           table::NewFiles& files) {
  const Schema& schema = table.metadata.current_schema();
  const PartitionSpec& current = table.metadata.default_spec();
  for (const rows::PartitionRows& group : rows::Partitioner(current, schema).split(rows))
    by_partition[{current.id, group.partition}].insert_range(group.rows);
  rows::Batch all_keys{.rows = rows.rows};
  for (const int id : key.ids) all_keys.columns.push_back(rows::field_values(schema.fields, rows, id));

  std::vector<table::PlacedFile> written;
  for (const auto& [partition, numbers] : by_partition) {
    const PartitionSpec* spec = table.metadata.find_spec(partition.first);
    if (spec == nullptr)
      fail_invalid("some rows are under the partition spec {}, which the table has lost", partition.first);
    const rows::Batch keys = rows::take(all_keys, std::vector(std::from_range, numbers));
    written.push_back(rows::write_equality_deletes(table, files, *spec, partition.second,
                                                   {.fields = key.fields}, {&keys, 1}));
  }
  return written;
}

}  // namespace

edit::RowChangeResult upsert_by_merge(const table::Table& table, const std::vector<std::string>& key,
                                      const rows::Batch& rows, const Resources& resources,
                                      std::optional<edit::WriteMode> mode) {
  const Schema& schema = table.metadata.current_schema();
  rows::check_batch(schema, rows);
  const edit::Destination destination{.table = table};
  input::Feed feed(rows, schema.fields, resources);
  // Made-up rows are never late, whatever earlier merges have recorded.
  const edit::MergeOptions options{
      .keys = key, .old_changes = edit::OldChanges::apply, .keeps_one_row_per_key = true};
  return edit::PlannedMerge(destination, feed, options, mode, resources).commit();
}

edit::RowChangeResult upsert_like_flink(const table::Table& table, const std::vector<std::string>& key,
                                        const rows::Batch& rows, const Resources& resources) {
  const edit::RowChangeOptions options{.mode = edit::WriteMode::merge_on_read};
  const edit::RowChangeRules rules = edit::row_change_rules(table, "merge", options);
  const Schema& schema = table.metadata.current_schema();
  rows::check_batch(schema, rows);
  std::vector<int> ids;
  for (const std::string& name : key) ids.push_back(resolve_column(schema, {name}).field->id);
  const rows::EqualityColumns columns = rows::equality_columns(table.metadata, ids);

  OldPartitions old(schema, columns, rows);
  edit::KeyFilter filter(schema, columns.ids, 0);
  filter.add(rows);
  const edit::Targets targets(table, options.branch,
                              {.filter = filter.by_range(),
                               .refine = std::bind_front(&OldPartitions::match, &old),
                               .refine_columns = columns.fields},
                              resources);
  const RowsByPartition replaced = old.found();

  table::NewFiles files(table);
  table::SnapshotChange change = edit::change_to(targets, rules);
  change.added = delete_keys(table, columns, rows, replaced, files);
  rows::DataWriter writer(table, files, schema, {.memory_bytes = resources.memory_bytes / 2});
  writer.write(rows);
  change.added.append_range(writer.finish());

  edit::RowChangeResult result = edit::commit_row_change(targets, std::move(change), files, resources);
  const std::set updating(std::from_range, std::views::join(std::views::values(replaced)));
  result.rows_inserted = rows.rows - std::ssize(updating);
  return result;
}

}  // namespace icekeel::lab
