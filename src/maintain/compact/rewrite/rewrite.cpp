#include "maintain/compact/rewrite/rewrite.h"

#include <algorithm>
#include <unordered_set>

#include "base/cancellation.h"
#include "base/mutex.h"
#include "edit/definition.h"
#include "format/metadata_columns.h"
#include "format/table_properties.h"
#include "plan/planners/compact.h"
#include "rows/read/deletes/dead_rows.h"
#include "rows/scratch_file.h"
#include "rows/write/data_writer.h"
#include "table/upserts.h"

namespace icekeel::maintain {
namespace {

/// The order has the table's sort order id only if it is the table's order. Id zero means unsorted.
SortOrder order_of(const policy::CompactOptions& options, const TableMetadata& metadata) {
  if (options.strategy == policy::Strategy::binpack) return {};
  const SortOrder* own =
      metadata.find_sort_order(options.sort_order_id.value_or(metadata.default_sort_order_id));
  if (options.sort_order.empty()) {
    if (options.strategy == policy::Strategy::sort && own != nullptr && !own->fields.empty()) {
      if (can_sort_by(*own, metadata.current_schema())) return *own;
      throw Error(ErrorKind::usage, "the sort order cannot be applied to the table's columns",
                  "Make a new plan, or set another order with `icekeel alter --sort-by`.");
    }
    throw Error(ErrorKind::usage, "there is nothing to sort by",
                "Give --sort-order, or set one with `icekeel alter --sort-by`.");
  }
  SortOrder order = with_context("--sort-order", [&] {
    return edit::bind_sort_terms(edit::parse_sort_terms(options.sort_order), metadata.current_schema());
  });
  const auto is_plain = [](const SortField& field) {
    return field.transform.kind == TransformKind::identity && !field.descending;
  };
  if (options.strategy == policy::Strategy::zorder && !std::ranges::all_of(order.fields, is_plain)) {
    throw Error(ErrorKind::usage, "--sort-order: a Z-order takes plain columns", "Name them as: x, y.");
  }
  const bool is_own = options.strategy == policy::Strategy::sort && own != nullptr &&
                      describe(*own, metadata.current_schema()) == describe(order, metadata.current_schema());
  order.id = is_own ? own->id : 0;
  return order;
}

/// The table's layout, which must be the one that was planned.
table::Layout planned_layout(const policy::CompactOptions& options, const TableMetadata& metadata) {
  const auto layout = table::find_layout(metadata);
  if (layout && layout->id() == options.layout_id) return *layout;
  throw Error(ErrorKind::usage, "the table's layout has changed since the step was planned",
              "Make a new plan.");
}

/// A reader holds a page and a dictionary of every column, at the sizes that the file's writer chose.
std::int64_t bytes_per_reader(const HeadFiles& head, const table::Table& table) {
  constexpr std::int64_t bytes_per_column = mib;
  constexpr std::int64_t memory_per_stored_byte = 16;
  std::int64_t largest = 1;
  for (const table::ScanTask& task : head.wanted)
    largest = std::max(largest, std::min(task.data.file.size_bytes, gib));
  const std::int64_t columns =
      std::max<std::int64_t>(std::ssize(all_columns(table.metadata.current_schema())), 1);
  return std::min(columns * bytes_per_column, largest * memory_per_stored_byte);
}

Rewritten rewrite(const RewriteInputs& inputs, const RewriteSettings& settings, const Events& events,
                  std::unique_ptr<table::NewFiles>& files) {
  files = std::make_unique<table::NewFiles>(settings.table);
  files->keep_encryption(inputs.traits.kms_key);
  const table::PlacedFile& first = inputs.tasks.front().data;
  if (first.spec_id == settings.spec_for(first).id && inputs.traits.variants.empty()) {
    if (settings.options.strategy != policy::Strategy::binpack) return sort_files(inputs, settings, *files);
    try {
      if (auto spliced = splice_files(inputs, settings, *files)) return *std::move(spliced);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      events.trace(fmt::format("decoding instead: {}", error.what()));
      files = std::make_unique<table::NewFiles>(settings.table);
      files->keep_encryption(inputs.traits.kms_key);
    }
  }
  return stream_files(inputs, settings, *files);
}

}  // namespace

RewriteSettings settings_of(const plan::Step& step, table::Table table, const Resources& resources) {
  Properties& properties = table.metadata.properties;
  if (!step.compact.compression.empty()) {
    const rows::ParquetCodec codec =
        with_context("--compression", [&] { return rows::parse_parquet_codec(step.compact.compression); });
    if (codec != rows::parquet_settings(table.metadata, FileContent::data).codec)
      properties.erase(table_property::parquet_codec_level.key);
    properties[table_property::parquet_codec.key] = step.compact.compression;
  }
  Schema schema = table.metadata.current_schema();
  if (table.metadata.format_version > 2) schema.fields.append_range(lineage_columns());
  rows::ParquetLayout layout(schema, rows::parquet_settings(table.metadata, FileContent::data));
  table::Layout stored;
  SortOrder order;
  if (step.compact.strategy == policy::Strategy::layout) {
    stored = planned_layout(step.compact, table.metadata);
    order = stored.order();
    order.id = table.metadata.default_sort_order_id;
  } else {
    order = order_of(step.compact, table.metadata);
  }
  const bool keeps_specs = table::must_keep_specs(table, table.head());
  return {std::move(table), std::move(layout), step.compact, step.thresholds, std::move(order),
          std::move(stored.cuts), resources.workers,
          resources.memory_bytes / 4 * 3 / resources.workers.threads(), keeps_specs,
          // A merge in several passes spills twice, and other processes use the folder too.
          rows::free_scratch_bytes().transform([](std::int64_t bytes) { return bytes / 5 * 2; })};
}

const PartitionSpec& RewriteSettings::spec_for(const table::PlacedFile& input) const {
  return rows::spec_to_write(table.metadata, keeps_specs ? input.spec_id : table.metadata.default_spec_id);
}

FittedSettings::FittedSettings(const plan::Step& step, const table::Table& table, const HeadFiles& head,
                               const Resources& all)
    : reader_bytes(bytes_per_reader(head, table)),
      fewer(static_cast<int>(std::clamp<std::int64_t>(all.memory_bytes / 2 / reader_bytes, 1, INT32_MAX))),
      settings(settings_of(step, table,
                           {fewer.threads() < all.workers.threads() ? fewer : all.workers, all.events,
                            reader_bytes > all.memory_bytes / 2 ? all.memory_bytes / 4 : all.memory_bytes})) {
}

std::int64_t RewriteInputs::stored_bytes() const {
  std::int64_t bytes = 0;
  for (const table::ScanTask& task : tasks) bytes += task.data.file.size_bytes;
  return bytes;
}

std::int64_t output_limit_bytes(const RewriteInputs& inputs, const policy::Thresholds& thresholds) {
  const std::int64_t bytes = inputs.stored_bytes();
  const std::int64_t share =
      divide_up(bytes, plan::expected_output_files(bytes, thresholds.target_file_bytes));
  return std::clamp(share, thresholds.target_file_bytes, thresholds.max_file_bytes());
}

std::vector<std::int64_t> file_ends(std::span<const std::int64_t> rows_by_leaf, const RewriteInputs& inputs,
                                    const RewriteSettings& settings) {
  std::int64_t stored_rows = 0;
  std::int64_t rows = 0;
  for (const table::ScanTask& task : inputs.tasks) stored_rows += task.data.file.record_count;
  for (const std::int64_t count : rows_by_leaf) rows += count;
  const double row_bytes = ratio(inputs.stored_bytes(), std::max(stored_rows, rows)).value_or(1);
  std::vector<double> leaf_bytes;
  for (const std::int64_t count : rows_by_leaf) leaf_bytes.push_back(static_cast<double>(count) * row_bytes);
  std::vector<std::int64_t> ends;
  for (const auto [first, end, files] : table::file_ranges(
           settings.cuts, leaf_bytes, static_cast<double>(settings.thresholds.target_file_bytes))) {
    const std::int64_t before = ends.empty() ? 0 : ends.back();
    const std::int64_t own =
        std::ranges::fold_left(rows_by_leaf.subspan(first, end - first), std::int64_t{0}, std::plus());
    const std::int64_t count = std::min(files, own);
    for (std::int64_t file = 1; file <= count; ++file) ends.push_back(before + (own * file / count));
  }
  return ends;
}

void scan_input(const RewriteInputs& inputs, std::size_t input, rows::FilePart part,
                const rows::Selection& selection, const RewriteSettings& settings,
                const std::function<bool(const rows::Batch&, std::int64_t)>& visit) {
  const table::PlacedFile& data = inputs.tasks[input].data;
  rows::FileScan scan(settings.table, data, selection, inputs.dead[input], part);
  inputs.note_opened(data.file, scan.size_bytes());
  scan.refuse_unmapped_columns(settings.table.metadata);
  while (const auto batch = scan.next()) {
    if (!visit(*batch, scan.last_position())) return;
  }
  scan.refuse_miscount();
}

VerifiedGroup rewrite_and_verify(RewriteInputs& inputs, HeadFiles& head, const RewriteSettings& settings,
                                 const Events& events) {
  check_cancelled();
  const table::Table& table = settings.table;
  struct {
    Mutex mutex;
    std::unordered_set<std::string> paths GUARDED_BY(mutex);
  } wrongly_sized;
  inputs.note_opened = [&](const ContentFile& file, std::int64_t size_bytes) {
    const io::KmsKey key = table.store->kms_key_of(file.path);
    const MutexLock lock(wrongly_sized.mutex);
    if (!key.empty() && key != inputs.traits.kms_key) {
      inputs.has_other_key = true;
      throw Error(ErrorKind::io, fmt::format("the encryption key of {} has changed", file.path),
                  "Run this again.");
    }
    if (size_bytes == file.size_bytes || !wrongly_sized.paths.insert(file.path).second) return;
    events.warn(fmt::format("{} has {} bytes, and its manifest entry says {}", file.path, size_bytes,
                            file.size_bytes));
  };

  inputs.dead = rows::find_dead_rows(table, head.reader, inputs.tasks, settings.workers);
  VerifiedGroup verified;
  Rewritten rewritten = rewrite(inputs, settings, events, verified.files);
  verify_rewrite(inputs, rewritten, settings);
  for (const RewrittenFile& file : rewritten.files) {
    // With the planning snapshot's sequence number, a concurrent equality delete applies to the new file too.
    table::PlacedFile& output = verified.outputs.emplace_back(file.placed);
    if (table.metadata.format_version > 1) output.sequence_number = table.head()->sequence_number;
  }
  verified.inputs = std::move(inputs.tasks);
  verified.dead = std::move(inputs.dead);
  verified.order = std::move(rewritten.order);
  verified.decoded = rewritten.decoded;
  verified.copied_bytes = rewritten.copied_bytes;
  return verified;
}

}  // namespace icekeel::maintain
