#include "rows/write/data_writer.h"

#include <algorithm>

#include "rows/write/encode/parquet_schema.h"

namespace icekeel::rows {
namespace {

/// Fewer rows than this are cheaper to keep than an open file's encoders.
constexpr std::int64_t worthwhile_rows = 2048;
/// What an Arrow array, and the encoder of a column, cost before they hold anything.
constexpr std::int64_t array_overhead_bytes = 512;
constexpr std::int64_t encoder_overhead_bytes = 32 * kib;
constexpr std::int64_t rows_between_size_checks = 100;

std::int64_t memory_of(const Batch& batch) {
  return static_cast<std::int64_t>(memory_bytes(batch)) + (array_overhead_bytes * std::ssize(batch.columns));
}

}  // namespace

const PartitionSpec& spec_to_write(const TableMetadata& metadata, int id) {
  const PartitionSpec* spec = metadata.find_spec(id);
  if (spec == nullptr) fail_invalid("the table has no partition spec {}", id);
  return *spec;
}

DataWriter::DataWriter(const table::Table& table, table::NewFiles& files, Schema schema,
                       const DataWriterOptions& options)
    : files_(files),
      schema_(std::move(schema)),
      options_(options),
      spec_(spec_to_write(table.metadata, options.spec_id.value_or(table.metadata.default_spec_id))),
      settings_(parquet_settings(table.metadata, FileContent::data)),
      target_bytes_(options.target_file_bytes ? *options.target_file_bytes
                                              : target_file_bytes(table.metadata)) {
  // Beside its rows, an open file has buffers on the way to its store.
  const std::int64_t file_bytes = table.store->is_remote(table.metadata.location) ? 16 * mib : mib;
  options_.open_files = std::min<std::size_t>(options.open_files, (options.memory_bytes / file_bytes) + 1);
  if (options.is_clustered) options_.open_files = 1;
  fit_to_memory(settings_, schema_, options.memory_bytes);
  settings_.workers = options.workers;
  settings_.traits = options.traits;
  if (!options.partition) partitioner_.emplace(spec_, schema_);
  parquet_schema(schema_, settings_.escapes_names);  // This call only validates the schema.
}

void DataWriter::write(const Batch& batch) {
  check_batch(schema_, batch);
  if (batch.rows == 0) return;
  if (partitioner_) {
    for (const PartitionRows& group : partitioner_->split(batch)) route(batch, group);
  } else {
    route(batch, {*options_.partition, every_row(batch)});
  }
}

std::vector<table::PlacedFile> DataWriter::finish() {
  while (!open_.empty()) close(*open_.front());
  for (Partition& partition : outputs_) {
    write_waiting(partition);
    close(partition.second);
  }
  outputs_.clear();
  return std::exchange(finished_, {});
}

void DataWriter::route(const Batch& batch, const PartitionRows& group) {
  Partition& partition = *outputs_.try_emplace(group.partition).first;
  PartitionOutput& output = partition.second;
  const bool is_worthwhile = std::ssize(group.rows) >= worthwhile_rows || output.held_bytes >= mib;
  if (output.file || options_.is_clustered || (is_worthwhile && open_.size() < options_.open_files)) {
    write_waiting(partition);
    write_rows(partition, batch, group.rows);
  } else {
    // A copy, so that the few rows do not keep the whole batch alive.
    output.waiting.push_back(take(batch, group.rows));
    hold(output, output.held_bytes + memory_of(output.waiting.back()));
  }
  if (held_bytes_ > options_.memory_bytes) free_memory();
}

void DataWriter::write_waiting(Partition& partition) {
  for (const Batch& batch : std::exchange(partition.second.waiting, {}))
    write_rows(partition, batch, every_row(batch));
}

void DataWriter::write_rows(Partition& partition, const Batch& batch, std::span<const std::int32_t> rows) {
  PartitionOutput& output = partition.second;
  output.last_used = ++uses_;
  while (!rows.empty()) {
    if (!output.file) open(partition);
    const ParquetWriter& parquet = output.file->parquet();
    const double growth = static_cast<double>(target_bytes_) / static_cast<double>(parquet.estimated_bytes());
    const std::int64_t fitting = to_whole(static_cast<double>(parquet.rows()) * (growth - 1));
    const std::size_t count = std::min(std::ssize(rows), std::max(fitting, rows_between_size_checks));
    output.file->write(batch, rows, count);
    rows = rows.subspan(count);
    hold(output, parquet.held_bytes() + (encoder_overhead_bytes * std::ssize(schema_.fields)));
    if (parquet.estimated_bytes() < target_bytes_) continue;
    // The estimate takes open pages and dictionaries at their size before compression.
    output.file->end_row_group();
    parquet.estimated_bytes() >= target_bytes_ / 5 * 4 ? close(output) : hold(output, 0);
  }
}

void DataWriter::open(Partition& partition) {
  if (!open_.empty() && open_.size() >= options_.open_files)
    close(**std::ranges::min_element(open_, {}, &PartitionOutput::last_used));
  partition.second.file =
      std::make_unique<TableFile>(files_, FileContent::data, spec_, partition.first, schema_, settings_);
  open_.push_back(&partition.second);
}

void DataWriter::close(PartitionOutput& output) {
  if (!output.file) return;
  finished_.push_back(output.file->finish());
  output.file.reset();
  std::erase(open_, &output);
  hold(output, 0);
}

void DataWriter::hold(PartitionOutput& output, std::int64_t bytes) {
  held_bytes_ += bytes - std::exchange(output.held_bytes, bytes);
}

/// Flushes the largest partitions first, to well below the limit, so that the search is not repeated for
/// every batch.
void DataWriter::free_memory() {
  std::vector<Partition*> holders;
  for (Partition& partition : outputs_) {
    if (partition.second.held_bytes > 0) holders.push_back(&partition);
  }
  std::ranges::stable_sort(holders, std::greater(),
                           [](const Partition* held) { return held->second.held_bytes; });
  for (Partition* partition : holders) {
    if (held_bytes_ <= options_.memory_bytes / 4 * 3) break;
    write_waiting(*partition);
    if (partition->second.file) partition->second.file->end_row_group();
    hold(partition->second, 0);
  }
}

}  // namespace icekeel::rows
