#include <algorithm>

#include "base/ordered_stream.h"
#include "format/metadata_columns.h"
#include "maintain/compact/rewrite/file_cutter.h"
#include "maintain/compact/rewrite/rewrite.h"
#include "plan/planners/landing.h"
#include "rows/gatherer.h"
#include "rows/sort/sort_keys.h"
#include "rows/sort/sorter.h"
#include "rows/write/data_writer.h"
#include "rows/write/encode/variant_shredding.h"

namespace icekeel::maintain {
namespace {

/// Whether the partition values alone show that every row goes to the same partition of `spec`.
bool shares_target_partition(const RewriteInputs& inputs, const TableMetadata& metadata,
                             const PartitionSpec& spec) {
  const auto landing = [&](const table::ScanTask& task) -> std::optional<PartitionKey> {
    if (task.data.spec_id == spec.id) return task.data.file.partition;
    return plan::target_partition(*metadata.find_spec(task.data.spec_id), task.data.file.partition, spec);
  };
  const auto first = landing(inputs.tasks.front());
  return first && std::ranges::all_of(inputs.tasks,
                                      [&](const table::ScanTask& task) { return landing(task) == first; });
}

/// Sorts by partition the rows that move to a new spec. They would otherwise hold a file open in each
/// partition, and with too little memory for that would make many small files. Empty if all go to one
/// partition.
SortOrder partition_order(const RewriteInputs& inputs, const TableMetadata& metadata,
                          const PartitionSpec& spec) {
  SortOrder order;
  if (shares_target_partition(inputs, metadata, spec)) return order;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind != TransformKind::always_null)
      order.fields.push_back({.transform = field.transform, .source_ids = field.source_ids});
  }
  return order;
}

/// Unsorted rows follow one another through the files of a partition.
std::optional<RowOrder> order_of(const RewriteInputs& inputs, const std::vector<RewrittenFile>& files) {
  const auto partition = [](const RewrittenFile& file) { return file.placed.file.partition; };
  if (std::ranges::adjacent_find(files, std::not_equal_to(), partition) != files.end()) return std::nullopt;
  RowOrder order;
  for (std::size_t i = 0; i < inputs.tasks.size(); ++i) {
    const std::int64_t rows = inputs.tasks[i].data.file.record_count;
    if (rows < 0) return std::nullopt;
    order.append(i, 0, rows, inputs.dead[i]);
  }
  return order;
}

struct Decoded {
  std::size_t input = 0;
  std::int64_t last_position = 0;
  rows::Batch batch;
  rows::RowDigest digest;
  rows::ArrayPtr keys;
};

}  // namespace

Rewritten stream_files(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files) {
  const Schema& schema = settings.schema();
  const PartitionSpec& spec = settings.spec_for(inputs.tasks.front().data);
  const SortOrder by_partition = partition_order(inputs, settings.table.metadata, spec);
  const rows::KeyMaker keys_of = sort_key_maker(by_partition, inputs, settings);
  // Rows never compress exactly as they did, and a little slack saves a tiny last file.
  const std::int64_t limit = output_limit_bytes(inputs, settings.thresholds);
  const bool ends_at_leaves = !settings.cuts.empty() && by_partition.fields.empty();
  std::vector<std::int64_t> rows_by_leaf(settings.cuts.size() + 1);
  rows::DataWriter writer(
      settings.table, files, schema,
      {.spec_id = spec.id,
       .target_file_bytes = ends_at_leaves ? settings.thresholds.max_file_bytes() : limit + (limit / 20),
       .memory_bytes = settings.memory_bytes / 3,
       .is_clustered = !by_partition.fields.empty(),
       .traits = inputs.traits});
  rows::Gatherer gatherer([&](const rows::Batch& rows) { writer.write(rows); });
  const auto write = [&](const rows::Batch& batch) { gatherer.add(batch); };
  rows::Sorter sorter(settings.memory_bytes / 3 * 2);
  Rewritten result;

  OrderedStream<Decoded> stream(settings.memory_bytes / 8, [&](Decoded rows) {
    result.decoded += rows.digest;
    if (!keys_of) result.sampled_rows.push_back({rows.input, rows.last_position, result.decoded.rows - 1});
    if (ends_at_leaves) rows::count_leaves(*rows.keys, rows_by_leaf);
    keys_of ? sorter.add(std::move(rows.batch), std::move(rows.keys)) : write(rows.batch);
    return true;
  });
  const rows::Selection selection(schema, schema.fields);
  const io::ReadAhead ahead = table::read_ahead(settings.table, inputs.tasks);
  stream.run(settings.workers, inputs.tasks.size(), [&](std::size_t i, const auto& emit) {
    scan_input(inputs, i, {}, selection, settings, [&](rows::Batch batch, std::int64_t last_position) {
      if (!inputs.traits.variants.empty())
        batch = rows::with_canonical_variants(schema.fields, std::move(batch));
      return emit({i, last_position, batch, rows::digest_rows(schema.fields, batch),
                   keys_of ? keys_of(batch) : nullptr},
                  rows::memory_bytes(batch));
    });
  });
  const auto end_files = [&] {
    gatherer.flush();
    for (table::PlacedFile& placed : writer.finish()) {
      placed.file.sort_order_id = settings.order.id;
      result.files.push_back({std::move(placed)});
    }
  };
  const std::vector<std::int64_t> ends = file_ends(rows_by_leaf, inputs, settings);
  FileCutter cutter(ends, 0);
  sorter.finish([&](const rows::Batch& batch) { cutter.add(batch, write, end_files); });
  end_files();
  if (!keys_of) result.order = order_of(inputs, result.files);
  return result;
}

}  // namespace icekeel::maintain
