// Each unit of work is either encoded as row groups in a scratch file, or left in its input to be copied. The
// outputs are assembled from those column chunks.

#include <algorithm>
#include <cassert>

#include "base/cancellation.h"
#include "format/metadata_columns.h"
#include "maintain/compact/rewrite/rewrite.h"
#include "plan/planners/compact.h"
#include "rows/copy/parquet_assembler.h"
#include "rows/gatherer.h"
#include "rows/read/unmapped.h"
#include "rows/scratch_file.h"
#include "rows/write/encode/parquet_writer.h"

namespace icekeel::maintain {
namespace {

/// A row group of an input, or a whole input.
struct Piece {
  std::size_t input = 0;
  rows::FilePart part;
  std::int64_t bytes = 0;
  /// A range of row positions. The end is negative for a file whose entry has no record count.
  std::int64_t first = 0;
  std::int64_t end = 0;
};

struct Unit {
  std::vector<Piece> pieces;
  /// If not empty, the unit's single piece is copied, and these are the input's columns in the output's
  /// order.
  std::vector<int> copied_columns;
};

struct Encoded {
  /// All the columns; or, for a copy, only its lineage, and null if the table has none.
  std::shared_ptr<rows::ScratchFile> file;
  ContentFile statistics;
  rows::RowDigest digest;
  /// Numbered within the unit.
  std::vector<SampledRow> sampled_rows;
  /// For a copy: the input, whose chunks are being prefetched.
  std::optional<rows::ParquetSource> source;
};

class Splicer {
 public:
  Splicer(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files)
      : inputs_(inputs),
        settings_(settings),
        layout_(settings.layout),
        first_(inputs.tasks.front().data),
        files_(files),
        limit_bytes_(output_limit_bytes(inputs, settings.thresholds)),
        // An encoder holds its row group, in buffers that may be twice too large.
        unit_bytes_(std::max<std::int64_t>(
            1, std::min({layout_.settings.row_group_bytes, limit_bytes_, settings.memory_bytes / 3}))),
        own_columns_(layout_.column_count() - (settings.has_lineage() ? 2 : 0)) {}

  std::optional<Rewritten> run() {
    std::vector<Unit> units;
    std::vector<Piece> to_decode;
    std::int64_t input_bytes = 0;
    std::vector<io::SizedFile> large;
    for (const table::ScanTask& task : inputs_.tasks) {
      if (!is_taken_whole(task.data.file)) large.push_back({task.data.file.path, task.data.file.size_bytes});
    }
    const io::ReadAhead footers = store().read_ahead(std::move(large));
    for (std::size_t i = 0; i < inputs_.tasks.size(); ++i) {
      const ContentFile& file = inputs_.tasks[i].data.file;
      input_bytes += file.size_bytes;
      in_file("data file", file.path, [&] { cut_up(i, units, to_decode); });
    }
    const auto is_too_large = [&](const Piece& piece) { return piece.bytes > limit_bytes_; };
    if (std::ranges::any_of(to_decode, is_too_large)) return std::nullopt;
    units.append_range(pack(to_decode));
    result_.order = order_of(units);
    forecast_files_ = plan::expected_output_files(input_bytes, settings_.thresholds.target_file_bytes);
    settings_.workers.map_in_order(
        units.size(), [&](std::size_t i) { return prepare(units[i]); },
        [&](std::size_t i, const Encoded& encoded) {
          units[i].copied_columns.empty() ? add_encoded(encoded) : add_copy(units[i], encoded);
        });
    close();
    return std::move(result_);
  }

 private:
  const table::PlacedFile& data_of(const Piece& piece) const { return inputs_.tasks[piece.input].data; }
  const PartitionSpec& spec() const { return settings_.spec_for(first_); }

  const io::Store& store() const { return *settings_.table.store; }
  std::int64_t copy_bytes() const { return settings_.options.copy_bytes.value_or(INT64_MAX); }
  /// Writers work from a size estimate, and so end a row group a little late.
  std::int64_t max_copied_bytes() const {
    const std::int64_t asked = std::min(layout_.settings.row_group_bytes, limit_bytes_);
    return std::min(asked + (asked / 4), limit_bytes_);
  }

  bool is_taken_whole(const ContentFile& file) const {
    return file.format != "PARQUET" || file.size_bytes < std::min(copy_bytes(), unit_bytes_ / 4);
  }

  void cut_up(std::size_t input, std::vector<Unit>& copies, std::vector<Piece>& to_decode) const {
    check_cancelled();
    const ContentFile& file = inputs_.tasks[input].data.file;
    if (is_taken_whole(file))
      return to_decode.push_back({.input = input, .bytes = file.size_bytes, .end = file.record_count});
    const rows::ParquetSource source(store().open_sized(file.path, file.size_bytes));
    inputs_.note_opened(file, source.input().size());
    const auto columns = source.columns_for(layout_, own_columns_);
    // A copy leaves the other columns behind without reading them.
    if (columns && source.columns() > own_columns_) {
      if (const auto unmapped = rows::read_unmapped_columns(settings_.table, file); !unmapped.empty())
        throw rows::unmapped_error(file.path, unmapped);
    }
    const int groups = source.row_groups();
    std::int64_t position = 0;
    for (int group = 0; group < groups; ++group) {
      const std::int64_t first = std::exchange(position, position + source.rows(group));
      const Piece piece{input, {group, groups}, source.bytes(group), first, position};
      const bool is_copied = columns && piece.bytes >= copy_bytes() && piece.bytes <= max_copied_bytes() &&
                             position > first && inputs_.dead[input].count_between(first, position) == 0 &&
                             source.largest_chunk_bytes(group) <= std::max(settings_.memory_bytes / 2, mib) &&
                             source.can_copy(group, *columns, layout_) &&
                             source.fits_partition(group, *columns, layout_, spec(), file.partition);
      is_copied ? copies.push_back({{piece}, *columns}) : to_decode.push_back(piece);
    }
    if (position != file.record_count)
      fail_invalid("it holds {} rows, and its manifest entry says {}", position, file.record_count);
  }

  /// Packs pieces into units of equal size, so that a whole number of units fills a file.
  std::vector<Unit> pack(const std::vector<Piece>& pieces) const {
    std::int64_t total = 0;
    for (const Piece& piece : pieces) total += piece.bytes;
    const std::int64_t span = std::clamp<std::int64_t>(total, 1, limit_bytes_);
    const std::int64_t size = divide_up(span, divide_up(span, unit_bytes_));
    std::vector<Unit> units;
    std::int64_t before = 0;
    std::int64_t current = -1;
    for (const Piece& piece : pieces) {
      if (const std::int64_t number = (before + (piece.bytes / 2)) / size;
          number != std::exchange(current, number))
        units.emplace_back();
      units.back().pieces.push_back(piece);
      before += piece.bytes;
    }
    return units;
  }

  std::optional<RowOrder> order_of(const std::vector<Unit>& units) const {
    RowOrder order;
    for (const Unit& unit : units) {
      for (const Piece& piece : unit.pieces) {
        if (piece.end < 0) return std::nullopt;
        order.append(piece.input, piece.first, piece.end, inputs_.dead[piece.input]);
      }
    }
    return order;
  }

  Encoded prepare(const Unit& unit) const {
    if (unit.copied_columns.empty()) return encode(unit);
    Encoded copy = settings_.has_lineage() ? encode(unit) : Encoded{};
    const Piece& piece = unit.pieces.front();
    const ContentFile& file = data_of(piece).file;
    in_file("data file", file.path, [&] {
      copy.source.emplace(store().open_sized(file.path, file.size_bytes));
      // Many units may be queued, so only a small one is prefetched now.
      if (piece.bytes <= settings_.memory_bytes / 32)
        copy.source->will_read(piece.part.index, unit.copied_columns);
    });
    return copy;
  }

  Encoded encode(const Unit& unit) const {
    const bool is_copied = !unit.copied_columns.empty();
    const Schema schema = is_copied ? Schema{.fields = lineage_columns()} : settings_.schema();
    rows::ParquetSettings parquet = layout_.settings;
    // The unit is the row group, unless its rows turn out far larger than they were.
    parquet.row_group_bytes = is_copied ? INT32_MAX : std::max(unit_bytes_ + (unit_bytes_ / 2), mib);
    if (std::ranges::any_of(unit.pieces,
                            [&](const Piece& piece) { return piece.bytes > max_copied_bytes(); }))
      parquet.row_group_bytes = std::min(parquet.row_group_bytes, layout_.settings.row_group_bytes);
    rows::fit_to_memory(parquet, schema, settings_.memory_bytes / 3);
    for (const Field& column : lineage_columns())
      parquet.columns_by_field_id[column.id].has_dictionary = column.id != row_id_field_id;
    Encoded encoded{.file = std::make_shared<rows::ScratchFile>()};
    rows::ParquetWriter writer(rows::output_to(encoded.file), schema, parquet);
    const rows::Selection selection(schema, schema.fields);
    rows::Gatherer gatherer([&](const rows::Batch& rows) { writer.write(rows); });
    std::vector<io::SizedFile> files;
    for (const Piece& piece : unit.pieces)
      files.push_back({data_of(piece).file.path, data_of(piece).file.size_bytes});
    const io::ReadAhead ahead = store().read_ahead(std::move(files));
    for (const Piece& piece : unit.pieces) {
      rows::FileScan scan(settings_.table, data_of(piece), selection, inputs_.dead[piece.input], piece.part);
      inputs_.note_opened(data_of(piece).file, scan.size_bytes());
      scan.refuse_unmapped_columns(settings_.table.metadata);
      while (const auto batch = scan.next()) {
        encoded.digest += rows::digest_rows(schema.fields, *batch);
        encoded.sampled_rows.push_back({piece.input, scan.last_position(), encoded.digest.rows - 1});
        gatherer.add(*batch);
      }
      scan.refuse_miscount();
    }
    gatherer.flush();
    encoded.statistics = writer.finish();
    return encoded;
  }

  void add_encoded(const Encoded& encoded) {
    result_.decoded += encoded.digest;
    for (const SampledRow& row : encoded.sampled_rows)
      result_.sampled_rows.push_back({row.input, row.position, rows_ + row.number});
    rows_ += encoded.digest.rows;
    assert(encoded.sampled_rows.empty() || encoded.sampled_rows.back().number == encoded.digest.rows - 1);
    if (encoded.statistics.record_count == 0) return;
    const rows::ParquetSource source(encoded.file);
    make_room(encoded.file->size());
    for (int group = 0; group < source.row_groups(); ++group) {
      std::vector<rows::ChunkSource> chunks;
      for (int column = 0; column < source.columns(); ++column) chunks.push_back({&source, group, column});
      in_file("new file", location_, [&] { assembler_->add_row_group(chunks); });
      ++row_groups_;
    }
    parts_.push_back(encoded.statistics);
  }

  void add_copy(const Unit& unit, const Encoded& lineage) {
    const Piece& piece = unit.pieces.front();
    const ContentFile& file = data_of(piece).file;
    make_room(piece.bytes);
    with_context("copying from " + file.path, [&] {
      const rows::ParquetSource& source = *lineage.source;
      const int group = piece.part.index;
      if (piece.bytes > settings_.memory_bytes / 32) source.will_read(group, unit.copied_columns);
      std::vector<rows::ChunkSource> chunks;
      for (const int column : unit.copied_columns) chunks.push_back({&source, group, column});
      ContentFile statistics = source.statistics(group, unit.copied_columns, layout_, file);
      const auto added = lineage.file ? std::optional(rows::ParquetSource(lineage.file)) : std::nullopt;
      if (added) {
        chunks.append_range(std::array<rows::ChunkSource, 2>{{{&*added, 0, 0}, {&*added, 0, 1}}});
        add_columns(statistics.details, lineage.statistics.details);
      }
      std::vector<Hash128> hashes = assembler_->add_row_group(chunks);
      assert(std::ssize(hashes) == own_columns_ + (added ? 2 : 0) && !copied_.contains(row_groups_));
      hashes.resize(own_columns_);
      copied_[row_groups_++] = {rows_, source.rows(group), std::move(hashes), lineage.digest};
      rows_ += source.rows(group);
      result_.sampled_rows.push_back({piece.input, piece.end - 1, rows_ - 1});
      parts_.push_back(std::move(statistics));
    });
    result_.copied_bytes += piece.bytes;
  }

  static void add_columns(FileDetails& details, const FileDetails& more) {
    const auto add = [&](auto member) {
      if (!(details.*member)) (details.*member).emplace();
      if (more.*member) (details.*member)->append_range(*(more.*member));
    };
    for (const auto counts :
         {&FileDetails::column_sizes, &FileDetails::value_counts, &FileDetails::null_value_counts})
      add(counts);
    for (const auto bounds : {&FileDetails::lower_bounds, &FileDetails::upper_bounds}) add(bounds);
  }

  /// Starts no more files than were forecast, unless the last would otherwise be too large to leave alone.
  void make_room(std::int64_t bytes) {
    if (assembler_) {
      const bool is_last = std::ssize(result_.files) + 1 >= forecast_files_;
      const bool is_full = !is_last && assembler_->size_bytes() + (bytes / 2) > limit_bytes_;
      if (!is_full && assembler_->size_bytes() + bytes <= settings_.thresholds.max_file_bytes()) return;
      close();
    }
    assert(parts_.empty() && copied_.empty() && row_groups_ == 0 && "nothing is left of the last output");
    location_ = files_.data_location(spec(), first_.file.partition, ".parquet");
    assembler_.emplace(in_file("new file", location_, [&] { return files_.create(location_); }), layout_);
  }

  void close() {
    if (!assembler_) return;
    ContentFile file = rows::merge_statistics(std::exchange(parts_, {}), settings_.schema());
    file.details.split_offsets = in_file("new file", location_, [&] { return assembler_->finish(); });
    file.path = location_;
    file.format = "PARQUET";
    file.partition = first_.file.partition;
    file.size_bytes = assembler_->size_bytes();
    file.sort_order_id = 0;
    result_.files.push_back({{std::move(file), first_.spec_id}, std::exchange(copied_, {})});
    assembler_.reset();
    row_groups_ = 0;
  }

  const RewriteInputs& inputs_;
  const RewriteSettings& settings_;
  const rows::ParquetLayout& layout_;
  const table::PlacedFile& first_;
  table::NewFiles& files_;
  std::int64_t limit_bytes_;
  std::int64_t unit_bytes_;
  int own_columns_;
  std::int64_t forecast_files_ = 1;

  // The output file being written.
  std::optional<rows::ParquetAssembler> assembler_;
  std::string location_;
  std::vector<ContentFile> parts_;
  std::map<int, CopiedGroup> copied_;
  int row_groups_ = 0;

  /// In all the outputs so far.
  std::int64_t rows_ = 0;
  Rewritten result_;
};

}  // namespace

std::optional<Rewritten> splice_files(const RewriteInputs& inputs, const RewriteSettings& settings,
                                      table::NewFiles& files) {
  return Splicer(inputs, settings, files).run();
}

std::int64_t output_limit_bytes(const RewriteInputs& inputs, const policy::Thresholds& thresholds) {
  std::int64_t bytes = 0;
  for (const table::ScanTask& task : inputs.tasks) bytes += task.data.file.size_bytes;
  const std::int64_t share =
      divide_up(bytes, plan::expected_output_files(bytes, thresholds.target_file_bytes));
  return std::clamp(share, thresholds.target_file_bytes, thresholds.max_file_bytes());
}

}  // namespace icekeel::maintain
