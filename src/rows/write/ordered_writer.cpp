#include "rows/write/ordered_writer.h"

#include <algorithm>

#include "rows/gatherer.h"

namespace icekeel::rows {
namespace {

/// Less would make row groups too small.
constexpr std::int64_t bytes_per_direct_partition = 64 * mib;

/// Unsorted, if the table's order is one that cannot be applied.
SortOrder usable_order(const TableMetadata& table, const Events& events) {
  const SortOrder* order = table.find_sort_order(table.default_sort_order_id);
  if (order == nullptr) return {};
  if (can_sort_by(*order, table.current_schema())) return *order;
  events.warn("the table's sort order cannot be applied to its columns, so new files are not sorted");
  return {};
}

SortOrder by_partition_then(const SortOrder& order, const PartitionSpec& spec) {
  SortOrder whole;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind != TransformKind::always_null)
      whole.fields.push_back({.transform = field.transform, .source_ids = field.source_ids});
  }
  whole.fields.append_range(order.fields);
  return whole;
}

}  // namespace

OrderedWriter::OrderedWriter(const table::Table& table, table::NewFiles& files, Schema schema,
                             const Resources& resources, int spec_id, FileTraits traits)
    : table_(table),
      files_(files),
      schema_(std::move(schema)),
      resources_(resources),
      spec_(spec_to_write(table.metadata, spec_id)),
      traits_(std::move(traits)),
      order_(usable_order(table.metadata, resources.events)),
      partitioner_(spec_, schema_),
      keys_of_(sort_keys(by_partition_then(order_, spec_), schema_)),
      sorter_(resources.memory_bytes / (order_.fields.empty() ? 4 : 3)) {
  const DataWriter refuses_bad_settings(table, files, schema_, {.spec_id = spec_id});
}

DataWriterOptions OrderedWriter::options(std::int64_t memory_bytes) const {
  return {.spec_id = spec_.id,
          .memory_bytes = memory_bytes,
          .is_clustered = true,
          .workers = &resources_.workers,
          .traits = traits_};
}

void OrderedWriter::write(const Batch& batch) {
  if (batch.rows == 0) return;
  check_batch(schema_, batch);
  if (!order_.fields.empty()) return sorter_.add(batch, keys_of_(batch));

  const std::int64_t direct_bytes = resources_.memory_bytes / 4;
  const std::int64_t max_direct =
      spec_.is_unpartitioned() ? 1
                               : std::clamp<std::int64_t>(direct_bytes / bytes_per_direct_partition, 1, 8);
  std::vector<std::int32_t> others;
  for (const PartitionRows& group : partitioner_.split(batch)) {
    auto writer = direct_.find(group.partition);
    if (writer == direct_.end() && std::ssize(direct_) < max_direct) {
      DataWriterOptions own = options(direct_bytes / max_direct);
      own.partition = group.partition;
      writer = direct_.try_emplace(group.partition, table_, files_, schema_, own).first;
    }
    if (writer == direct_.end()) {
      others.append_range(group.rows);
    } else {
      writer->second.write(batch, group);
    }
  }
  if (others.empty()) return;
  const Batch rest = take(batch, others);
  sorter_.add(rest, keys_of_(rest));
}

std::vector<table::PlacedFile> OrderedWriter::finish() {
  std::vector<table::PlacedFile> written;
  for (auto& [partition, writer] : direct_) written.append_range(writer.finish());
  direct_.clear();

  DataWriter writer(table_, files_, schema_, options(resources_.memory_bytes / 5));
  Gatherer gatherer([&](const Batch& rows) { writer.write(rows); });
  sorter_.finish([&](const Batch& rows) { gatherer.add(rows); });
  gatherer.flush();
  for (table::PlacedFile& placed : writer.finish()) {
    placed.file.sort_order_id = order_.id;
    written.push_back(std::move(placed));
  }
  return written;
}

}  // namespace icekeel::rows
