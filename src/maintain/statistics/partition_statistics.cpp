#include "maintain/statistics/partition_statistics.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/json/json.h"
#include "base/random.h"
#include "format/unknown_partition.h"
#include "rows/nested.h"
#include "rows/values.h"
#include "rows/write/table_file.h"
#include "table/manifests.h"
#include "table/statistics.h"
#include "table/tally.h"

namespace icekeel::maintain {
namespace {

/// One row of the file.
struct PartitionTotals {
  table::Tally data;
  table::Tally positions;
  table::Tally vectors;
  table::Tally equality;
  const Snapshot* last_update = nullptr;

  void see(const Snapshot* snapshot) {
    const auto order = [](const Snapshot* each) {
      return std::pair(each->timestamp_ms, each->sequence_number);
    };
    if (snapshot != nullptr && (last_update == nullptr || order(last_update) < order(snapshot)))
      last_update = snapshot;
  }
};

using TotalsByPartition = std::map<std::pair<int, PartitionKey>, PartitionTotals>;

TotalsByPartition total_manifest(const table::Table& table, const ManifestFile& manifest,
                                 bool counts_deleted) {
  TotalsByPartition totals;
  table::for_each_entry(table, manifest, table::spec_of(table, manifest), Details::skip,
                        [&](const ManifestEntry& entry) {
                          const ContentFile& file = entry.file;
                          if (!entry.origin.is_live() && !counts_deleted) return;
                          if (has_unknown_value(file.partition))
                            fail_invalid("the partition of {} is unknown", file.path);
                          PartitionTotals& own = totals[{manifest.spec_id, file.partition}];
                          own.see(table.metadata.find_snapshot(entry.origin.snapshot_id));
                          if (!entry.origin.is_live()) return;
                          (file.content == FileContent::data               ? own.data
                           : file.content == FileContent::equality_deletes ? own.equality
                           : file.is_deletion_vector()                     ? own.vectors
                                                                           : own.positions)
                              .add_checked(table::tally_of(file));
                        });
  return totals;
}

TotalsByPartition total_partitions(const table::Table& table, const Snapshot& snapshot, Workers& workers) {
  const std::vector<ManifestFile> manifests = table::read_manifests(table, snapshot, Summaries::skip);
  // Java has a row of zeros for a partition that has just been emptied. After an erasure, that would keep its
  // values.
  const bool counts_deleted = !snapshot.summary.contains(table::erased_summary_key);
  const io::ReadAhead ahead = table::read_ahead(table, manifests);
  TotalsByPartition all;
  workers.map_in_order(
      manifests.size(), [&](std::size_t i) { return total_manifest(table, manifests[i], counts_deleted); },
      [&](std::size_t, const TotalsByPartition& part) {
        for (const auto& [partition, more] : part) {
          PartitionTotals& sum = all[partition];
          for (const auto kind : {&PartitionTotals::data, &PartitionTotals::positions,
                                  &PartitionTotals::vectors, &PartitionTotals::equality})
            (sum.*kind).add_checked(more.*kind);
          sum.see(more.last_update);
        }
      });
  return all;
}

/// The fields of every spec, in order of id, each under its newest name.
std::vector<Field> unified_partition_fields(const TableMetadata& table) {
  std::map<int, Field> by_id;
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      if (field.type.kind == TypeKind::unknown) continue;
      Field& unified = by_id.try_emplace(field.id, field.id, field.name, field.type).first->second;
      unified.name = field.name;
      if (field.transform.kind != TransformKind::always_null) unified.type = field.type;
    }
  }
  std::vector<Field> fields;
  for (Field& field : std::views::values(by_id)) {
    // A field that was dropped and added again has a new id under the old name.
    const auto twin = std::ranges::find(fields, field.name, &Field::name);
    if (twin != fields.end()) twin->name += fmt::format("_{}", twin->id);
    fields.push_back(std::move(field));
  }
  return fields;
}

Schema statistics_schema(const TableMetadata& table) {
  const Type small{.kind = TypeKind::int32};
  const Type large{.kind = TypeKind::int64};
  const bool is_v3 = table.format_version > 2;
  Schema schema{
      .fields = {
          {1, "partition", {.kind = TypeKind::structure, .fields = unified_partition_fields(table)}, true},
          {2, "spec_id", small, true},
          {3, "data_record_count", large, true},
          {4, "data_file_count", small, true},
          {5, "total_data_file_size_in_bytes", large, true},
          {6, "position_delete_record_count", large, is_v3},
          {7, "position_delete_file_count", small, is_v3},
          {8, "equality_delete_record_count", large, is_v3},
          {9, "equality_delete_file_count", small, is_v3},
          {10, "total_record_count", large},
          {11, "last_updated_at", large},
          {12, "last_updated_snapshot_id", large}}};
  if (is_v3) schema.fields.push_back({13, "dv_count", small, true});
  return schema;
}

/// The partition's values, and then the other columns.
std::vector<Value> statistics_row(const TableMetadata& table, std::span<const Field> unified,
                                  const TotalsByPartition::value_type& entry) {
  const auto& [partition, totals] = entry;
  const PartitionSpec* spec = table.find_spec(partition.first);
  if (spec == nullptr)
    fail_invalid("some files are under the partition spec {}, which the table has lost", partition.first);
  const std::vector<Value> values = decode_key(partition.second);
  std::vector<Value> row;
  for (const Field& field : unified) {
    const auto own = std::ranges::find(spec->fields, field.id, &PartitionField::id);
    row.push_back(own == spec->fields.end() ? Value() : values.at(own - spec->fields.begin()));
  }
  const Snapshot* last = totals.last_update;
  // The total row count stays null, since Java would carry it forward unchanged when it extends this file.
  row.insert(row.end(), {std::int64_t{spec->id}, totals.data.records, totals.data.files, totals.data.bytes,
                         totals.positions.records + totals.vectors.records, totals.positions.files,
                         totals.equality.records, totals.equality.files, Value(),
                         last != nullptr ? Value(last->timestamp_ms) : Value(),
                         last != nullptr ? Value(last->id) : Value(), totals.vectors.files});
  return row;
}

rows::Batch statistics_batch(const Schema& schema, std::span<const std::vector<Value>> values) {
  std::size_t next = 0;
  const auto next_column = [&](const Field& field) {
    std::vector<Value> column;
    for (const std::vector<Value>& row : values) column.push_back(row[next]);
    ++next;
    return rows::array_of(field.type, column);
  };
  std::vector<std::string> names;
  std::vector<rows::ArrayPtr> members;
  for (const Field& field : schema.fields.front().type.fields) {
    names.push_back(field.name);
    members.push_back(next_column(field));
  }
  rows::Batch batch{{rows::make_struct(names, members, std::ssize(values), nullptr)}, std::ssize(values)};
  for (const Field& field : schema.fields | std::views::drop(1)) batch.columns.push_back(next_column(field));
  return batch;
}

}  // namespace

StatisticsFile write_partition_statistics(const table::Table& table, const Snapshot& snapshot,
                                          table::NewFiles& files, Workers& workers) {
  const Schema schema = statistics_schema(table.metadata);
  std::vector<std::vector<Value>> values;
  for (const auto& entry : total_partitions(table, snapshot, workers))
    values.push_back(statistics_row(table.metadata, schema.fields.front().type.fields, entry));
  std::ranges::sort(values, [](const std::vector<Value>& a, const std::vector<Value>& b) {
    return std::is_lt(
        std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(),
                                               [](const Value& x, const Value& y) { return compare(x, y); }));
  });

  const std::string path =
      files.metadata_location(fmt::format("partition-stats-{}-{}.parquet", snapshot.id, random_uuid()));
  const std::int64_t size_bytes = in_file("new file", path, [&] {
    rows::ParquetWriter writer(files.create(path), schema,
                               rows::with_footer_keys({.escapes_names = true}, FileContent::data, schema));
    if (!values.empty()) writer.write(statistics_batch(schema, values));
    return writer.finish().size_bytes;
  });
  const Json entry = {
      {"snapshot-id", snapshot.id}, {"statistics-path", path}, {"file-size-in-bytes", size_bytes}};
  return {snapshot.id, path, size_bytes, entry.dump()};
}

}  // namespace icekeel::maintain
