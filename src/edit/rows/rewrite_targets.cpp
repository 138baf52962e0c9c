#include "edit/rows/rewrite_targets.h"

#include <arrow/array/array_primitive.h>

#include <map>
#include <numeric>

#include "base/error.h"
#include "format/metadata_columns.h"
#include "rows/values.h"
#include "rows/write/ordered_writer.h"
#include "table/upserts.h"

namespace icekeel::edit {
namespace {

using Bin = std::vector<const FileTarget*>;

/// Files of one partition and one encryption key share their output, up to a size that still leaves work for
/// every thread.
std::vector<Bin> bins_of(const Targets& targets, bool skips_whole_files) {
  const std::int64_t bin_bytes = std::min(rows::target_file_bytes(targets.table().metadata), 256 * mib);
  struct Open {
    std::size_t bin;
    std::int64_t bytes;
  };
  std::map<std::tuple<int, PartitionKey, io::KmsKey>, Open> open;
  std::vector<Bin> bins;
  for (const FileTarget& target : targets.files()) {
    if (skips_whole_files && target.is_whole) continue;
    const ContentFile& file = target.task.data.file;
    auto [place, is_new] =
        open.try_emplace({target.task.data.spec_id, file.partition, target.traits.kms_key});
    if (is_new || place->second.bytes + file.size_bytes > bin_bytes) {
      place->second = {bins.size(), 0};
      bins.emplace_back();
    }
    place->second.bytes += file.size_bytes;
    bins[place->second.bin].push_back(&target);
  }
  return bins;
}

class Rewriter {
 public:
  Rewriter(const Targets& targets, const RowUpdater& update, bool keeps_others)
      : targets_(targets),
        update_(update),
        keeps_others_(keeps_others),
        keeps_specs_(table::must_keep_specs(targets.table(), targets.snapshot())),
        schema_(with_lineage(targets.table().metadata)),
        selection_({.fields = with_position(schema_.fields)}, rows::KeptEncoding{.pages = keeps_others}) {}

  std::vector<table::PlacedFile> rewrite(const Bin& bin, table::NewFiles& files) const {
    const Resources& resources = targets_.resources();
    const table::Table& table = targets_.table();
    const int spec_id = keeps_specs_ ? bin.front()->task.data.spec_id : table.metadata.default_spec_id;
    const std::int64_t memory_bytes = resources.memory_bytes / resources.workers.threads();
    rows::FileTraits traits;
    for (const FileTarget* target : bin) rows::merge_traits(traits, target->traits);
    if (is_sorted(table.metadata)) {
      const Resources share{resources.workers, resources.events, memory_bytes};
      rows::OrderedWriter writer(table, files, schema_, share, spec_id, std::move(traits));
      return copy_bin(bin, writer);
    }
    rows::DataWriter writer(table, files, schema_,
                            {.spec_id = spec_id,
                             .memory_bytes = memory_bytes / 2,
                             .workers = &resources.workers,
                             .traits = std::move(traits)});
    return copy_bin(bin, writer);
  }

 private:
  static bool is_sorted(const TableMetadata& metadata) {
    const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
    return order != nullptr && !order->fields.empty() && can_sort_by(*order, metadata.current_schema());
  }

  template <typename Writer>
  std::vector<table::PlacedFile> copy_bin(const Bin& bin, Writer& writer) const {
    std::int64_t missing = 0;
    for (const FileTarget* target : bin) missing += copy_file(*target, writer);
    std::vector<table::PlacedFile> written = writer.finish();
    for (const table::PlacedFile& placed : written) missing -= placed.file.record_count;
    if (missing != 0)
      fail_invalid("the rewrite of {} is out by {} rows", bin.front()->task.data.file.path, missing);
    return written;
  }

  static Schema with_lineage(const TableMetadata& metadata) {
    Schema schema = metadata.current_schema();
    if (metadata.format_version > 2) schema.fields.append_range(lineage_columns());
    return schema;
  }

  static std::vector<Field> with_position(std::vector<Field> fields) {
    fields.push_back(position_column());
    return fields;
  }

  /// Returns how many rows it should have written, by the counts of the search and of the file.
  template <typename Writer>
  std::int64_t copy_file(const FileTarget& target, Writer& writer) const {
    rows::FileScan scan(targets_.table(), target.task, selection_, targets_.reader().deletes);
    scan.refuse_unmapped_columns(targets_.table().metadata);
    while (auto batch = scan.next()) {
      const rows::RowMask is_target = mark_targets(target, *batch->columns.back());
      batch->columns.pop_back();
      if (const rows::Batch rows = rows_to_write(*batch, is_target); rows.rows > 0) writer.write(rows);
    }
    const rows::FileScanCounts& counts = scan.counts();
    scan.refuse_miscount();
    const std::int64_t others = counts.rows_read - counts.rows_deleted - target.rows.size();
    return (keeps_others_ ? others : 0) + (update_ ? target.rows.size() : 0);
  }

  static rows::RowMask mark_targets(const FileTarget& target, const arrow::Array& column) {
    const auto& positions = static_cast<const arrow::Int64Array&>(column);
    rows::RowMask mask(positions.length());
    std::int64_t row = 0;
    for (const std::int64_t wanted :
         target.rows.between(positions.Value(0), positions.Value(positions.length() - 1) + 1)) {
      while (positions.Value(row) < wanted) ++row;
      if (positions.Value(row) == wanted) mask[row] = 1;
    }
    return mask;
  }

  /// An updated row keeps its id, and takes the sequence number of the commit.
  rows::Batch updated(rows::Batch rows) const {
    const std::size_t own_columns = targets_.table().metadata.current_schema().fields.size();
    const bool has_lineage = rows.columns.size() > own_columns;
    const rows::ArrayPtr ids = has_lineage ? rows.columns[own_columns] : nullptr;
    rows.columns.resize(own_columns);
    rows::Batch result = update_(rows);
    if (has_lineage)
      result.columns.append_range(std::array{ids, rows::repeated({.kind = TypeKind::int64}, {}, rows.rows)});
    return result;
  }

  rows::Batch rows_to_write(const rows::Batch& batch, rows::RowMask is_target) const {
    const std::vector<std::int32_t> chosen = rows::kept_rows(is_target);
    if (chosen.empty()) return keeps_others_ ? batch : rows::Batch{};
    if (!update_) {
      for (std::uint8_t& flag : is_target) flag ^= 1;
      return rows::take(batch, rows::kept_rows(is_target));
    }
    const rows::Batch old = rows::take(batch, chosen);
    rows::Batch changed = updated(old);
    if (!keeps_others_) return changed;
    std::vector<std::int32_t> order(batch.rows);
    std::ranges::iota(order, 0);
    for (std::size_t i = 0; i < chosen.size(); ++i)
      order[chosen[i]] = static_cast<std::int32_t>(batch.rows + i);
    // A column that was not assigned stays as it was read, so that its pages need not be compressed again.
    rows::Batch result = batch;
    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      if (changed.columns[i] == old.columns[i]) continue;
      const std::array<rows::Batch, 2> both = {
          {{{batch.columns[i]}, batch.rows}, {{changed.columns[i]}, changed.rows}}};
      result.columns[i] = rows::take(rows::concatenate(both).columns.front(), order);
    }
    return result;
  }

  const Targets& targets_;
  const RowUpdater& update_;
  bool keeps_others_;
  bool keeps_specs_;
  Schema schema_;
  rows::Selection selection_;
};

}  // namespace

std::vector<table::PlacedFile> rewrite_targets(const Targets& targets, const RowUpdater& update,
                                               bool keeps_others, table::NewFiles& files) {
  const std::vector<Bin> bins = bins_of(targets, /*skips_whole_files=*/!update);
  const Rewriter rewriter(targets, update, keeps_others);
  std::vector<table::PlacedFile> written;
  targets.resources().workers.map_in_order(
      bins.size(), [&](std::size_t i) { return rewriter.rewrite(bins[i], files); },
      [&](std::size_t i, const std::vector<table::PlacedFile>& outputs) {
        targets.resources().events.progress("writing rows", i + 1, bins.size());
        written.append_range(outputs);
      });
  return written;
}

}  // namespace icekeel::edit
