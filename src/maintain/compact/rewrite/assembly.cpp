#include "maintain/compact/rewrite/assembly.h"

#include <algorithm>
#include <cassert>

#include "format/metadata_columns.h"
#include "plan/planners/compact.h"
#include "rows/gatherer.h"

namespace icekeel::maintain {

std::int64_t max_row_group_bytes(const RewriteInputs& inputs, const RewriteSettings& settings) {
  // An encoder holds its row group, and another may be waiting for its turn.
  return std::max<std::int64_t>(
      1, std::min({settings.layout.settings.row_group_bytes, output_limit_bytes(inputs, settings.thresholds),
                   settings.memory_bytes / 3}));
}

std::int64_t unit_bytes(std::int64_t total_bytes, const RewriteInputs& inputs,
                        const RewriteSettings& settings) {
  constexpr std::int64_t smallest_for_threads = 16 * mib;
  const std::int64_t file_bytes =
      std::clamp<std::int64_t>(total_bytes, 1, output_limit_bytes(inputs, settings.thresholds));
  const std::int64_t fewest = divide_up(file_bytes, max_row_group_bytes(inputs, settings));
  const std::int64_t threads = settings.workers.threads();
  // With two for each thread, half of the output is on its way to the store before the last is encoded.
  const std::int64_t multiple =
      file_bytes >= 4 * smallest_for_threads * threads && threads > 1 ? 2 * threads : threads;
  const std::int64_t balanced =
      total_bytes > file_bytes * threads ? fewest : divide_up(fewest, multiple) * multiple;
  return divide_up(file_bytes, std::max(fewest, std::min(balanced, file_bytes / smallest_for_threads)));
}

void encode_row_groups(const Schema& schema, RowGroupSize size, const RewriteSettings& settings,
                       const std::function<void(const BatchVisitor&)>& produce,
                       const std::function<void(MeasuredRowGroup)>& consume) {
  rows::ParquetSettings parquet = settings.layout.settings;
  parquet.row_group_bytes = size.max_bytes;
  rows::fit_to_memory(parquet, schema, settings.memory_bytes / 3);
  for (const Field& column : lineage_columns())
    parquet.columns_by_field_id[column.id].has_dictionary = column.id != row_id_field_id;
  rows::RowGroupEncoder encoder(
      schema, parquet,
      [&](rows::EncodedRowGroup group) { consume({std::move(group), encoder.take_statistics()}); },
      size.rows / divide_up(size.input_bytes + 1, size.max_bytes));
  rows::Gatherer gatherer([&](const rows::Batch& batch) { encoder.write(batch, rows::every_row(batch)); });
  const auto end_row_group = [&] {
    gatherer.flush();
    encoder.end_row_group();
  };
  produce([&](const rows::Batch& batch) { batch.rows > 0 ? gatherer.add(batch) : end_row_group(); });
  end_row_group();
}

Assembly::Assembly(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files,
                   std::span<const std::int64_t> file_ends)
    : settings_(settings),
      first_(inputs.tasks.front().data),
      files_(files),
      limit_bytes_(output_limit_bytes(inputs, settings.thresholds)),
      forecast_files_(
          plan::expected_output_files(inputs.stored_bytes(), settings.thresholds.target_file_bytes)),
      file_ends_(file_ends) {}

void Assembly::add(const MeasuredRowGroup& group) {
  make_room(group.encoded.size_bytes());
  in_file("new file", location_,
          [&] { assembler_->add_row_group(group.encoded.rows, group.encoded.chunks); });
  parts_.push_back(group.statistics);
  rows_ += group.encoded.rows;
  if (std::ranges::binary_search(file_ends_, rows_)) close();
}

void Assembly::add_copy(const rows::ParquetSource& source, int row_group, std::span<const int> columns,
                        std::span<const pages::Chunk> added, ContentFile statistics, CopiedGroup copied) {
  make_room(source.bytes(row_group));
  copied.chunks = assembler_->copy_row_group(source, row_group, columns, added);
  copied_[static_cast<int>(parts_.size())] = std::move(copied);
  parts_.push_back(std::move(statistics));
}

/// Starts no more files than were forecast, unless the last would otherwise be too large to leave alone.
void Assembly::make_room(std::int64_t bytes) {
  if (assembler_) {
    const bool is_last = !file_ends_.empty() || std::ssize(finished_) + 1 >= forecast_files_;
    const bool is_full = !is_last && assembler_->size_bytes() + (bytes / 2) > limit_bytes_;
    // The margin is for the indexes and bloom filters of the row group that is about to be added.
    const std::int64_t max_bytes = settings_.thresholds.max_file_bytes();
    const std::int64_t closed_bytes = assembler_->size_bytes() + assembler_->tail_bytes();
    if (!is_full && closed_bytes + bytes <= max_bytes - std::min(max_bytes / 10, mib)) return;
    close();
  }
  assert(parts_.empty() && copied_.empty() && "nothing is left of the last output");
  location_ = files_.data_location(settings_.spec_for(first_), first_.file.partition, ".parquet");
  assembler_.emplace(in_file("new file", location_, [&] { return files_.create(location_); }),
                     settings_.layout);
}

void Assembly::close() {
  if (!assembler_) return;
  ContentFile file = rows::merge_statistics(std::exchange(parts_, {}), settings_.schema());
  file.details.split_offsets = in_file("new file", location_, [&] { return assembler_->finish(); });
  file.path = location_;
  file.format = "PARQUET";
  file.partition = first_.file.partition;
  file.size_bytes = assembler_->size_bytes();
  file.sort_order_id = settings_.order.id;
  finished_.push_back({{std::move(file), first_.spec_id}, std::exchange(copied_, {})});
  assembler_.reset();
}

std::vector<RewrittenFile> Assembly::finish() {
  close();
  return std::move(finished_);
}

}  // namespace icekeel::maintain
