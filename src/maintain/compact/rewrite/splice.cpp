// Each unit of work is either encoded as row groups, or left in its input to be copied. The outputs are
// assembled from those column chunks.

#include <algorithm>
#include <variant>

#include "base/cancellation.h"
#include "base/ordered_stream.h"
#include "format/metadata_columns.h"
#include "maintain/compact/rewrite/assembly.h"
#include "rows/read/unmapped.h"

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

/// What a unit leaves once its row groups have been passed on.
struct UnitEnd {
  std::size_t unit = 0;
  rows::RowDigest digest;
  /// Numbered within the unit.
  std::vector<SampledRow> sampled_rows;
  /// For a copy: the input, whose chunks are being prefetched; and its lineage, if the table has any.
  std::optional<rows::ParquetSource> source;
  MeasuredRowGroup lineage;
};

using UnitOutput = std::variant<MeasuredRowGroup, UnitEnd>;
using EmitOutput = OrderedStream<UnitOutput>::Emit;

class Splicer {
 public:
  Splicer(const RewriteInputs& inputs, const RewriteSettings& settings, table::NewFiles& files)
      : inputs_(inputs),
        settings_(settings),
        layout_(settings.layout),
        first_(inputs.tasks.front().data),
        assembly_(inputs, settings, files),
        limit_bytes_(output_limit_bytes(inputs, settings.thresholds)),
        row_group_bytes_(max_row_group_bytes(inputs, settings)),
        own_columns_(layout_.column_count() - (settings.has_lineage() ? 2 : 0)) {}

  std::optional<Rewritten> run() {
    std::vector<Unit> units;
    std::vector<Piece> to_decode;
    std::vector<io::SizedFile> large;
    for (const table::ScanTask& task : inputs_.tasks) {
      if (!is_taken_whole(task.data.file)) large.push_back({task.data.file.path, task.data.file.size_bytes});
    }
    const io::ReadAhead footers = store().read_ahead(std::move(large));
    for (std::size_t i = 0; i < inputs_.tasks.size(); ++i) {
      const ContentFile& file = inputs_.tasks[i].data.file;
      in_file("data file", file.path, [&] { cut_up(i, units, to_decode); });
    }
    const auto is_too_large = [&](const Piece& piece) { return piece.bytes > limit_bytes_; };
    if (std::ranges::any_of(to_decode, is_too_large)) return std::nullopt;
    units.append_range(pack(to_decode));
    result_.order = order_of(units);
    OrderedStream<UnitOutput> stream(settings_.memory_bytes / 3, [&](const UnitOutput& output) {
      if (const auto* end = std::get_if<UnitEnd>(&output)) {
        end->source ? add_copy(units[end->unit], *end) : count_encoded(*end);
      } else {
        assembly_.add(std::get<MeasuredRowGroup>(output));
      }
      return true;
    });
    stream.run(settings_.workers, units.size(), [&](std::size_t i, const EmitOutput& emit) {
      UnitEnd end = units[i].copied_columns.empty() ? encode(units[i], emit) : prepare_copy(units[i]);
      end.unit = i;
      const std::int64_t bytes = end.lineage.encoded.size_bytes();
      emit(std::move(end), bytes);
    });
    result_.files = assembly_.finish();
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
    return file.format != "PARQUET" || file.size_bytes < std::min(copy_bytes(), row_group_bytes_ / 4);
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

  /// Packs pieces into units of equal size.
  std::vector<Unit> pack(const std::vector<Piece>& pieces) const {
    std::int64_t total = 0;
    for (const Piece& piece : pieces) total += piece.bytes;
    const std::int64_t size = unit_bytes(total, inputs_, settings_);
    std::vector<Unit> units;
    std::int64_t before = 0;
    std::int64_t current = -1;
    std::int64_t start = 0;
    for (const Piece& piece : pieces) {
      const std::int64_t number = (before + (piece.bytes / 2)) / size;
      // Two pieces that are each nearly a unit would together make an oversized file.
      const bool overflows = before + piece.bytes - start > size + (size / 2);
      if (number != std::exchange(current, number) || overflows) {
        units.emplace_back();
        start = before;
      }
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

  /// Passes the unit's live rows to `write`, and notes their digest.
  void scan(const Unit& unit, const Schema& schema, UnitEnd& end, const BatchVisitor& write) const {
    const rows::Selection selection(schema, rows::KeptEncoding{.dictionaries = true, .pages = true});
    std::vector<io::SizedFile> files;
    for (const Piece& piece : unit.pieces)
      files.push_back({data_of(piece).file.path, data_of(piece).file.size_bytes});
    const io::ReadAhead ahead = store().read_ahead(std::move(files));
    for (const Piece& piece : unit.pieces) {
      scan_input(inputs_, piece.input, piece.part, selection, settings_,
                 [&](const rows::Batch& batch, std::int64_t last_position) {
                   end.digest += rows::digest_rows(schema.fields, batch);
                   end.sampled_rows.push_back({piece.input, last_position, end.digest.rows - 1});
                   write(batch);
                   return true;
                 });
    }
  }

  UnitEnd encode(const Unit& unit, const EmitOutput& emit) const {
    // The unit is the row group, unless its rows turn out far larger than they were.
    std::int64_t most = std::max(row_group_bytes_ + (row_group_bytes_ / 2), mib);
    if (std::ranges::any_of(unit.pieces,
                            [&](const Piece& piece) { return piece.bytes > max_copied_bytes(); }))
      most = std::min(most, layout_.settings.row_group_bytes);
    RowGroupSize size{most};
    for (const Piece& piece : unit.pieces) {
      size.input_bytes += piece.bytes;
      size.rows += piece.end - piece.first;
    }
    UnitEnd end;
    encode_row_groups(
        settings_.schema(), size, settings_,
        [&](const BatchVisitor& write) { scan(unit, settings_.schema(), end, write); },
        [&](MeasuredRowGroup group) {
          const std::int64_t bytes = group.encoded.size_bytes();
          emit(std::move(group), bytes);
        });
    return end;
  }

  UnitEnd prepare_copy(const Unit& unit) const {
    const Piece& piece = unit.pieces.front();
    const ContentFile& file = data_of(piece).file;
    UnitEnd end;
    if (settings_.has_lineage()) {
      const Schema lineage{.fields = lineage_columns()};
      encode_row_groups(
          lineage, {INT32_MAX}, settings_,
          [&](const BatchVisitor& write) { scan(unit, lineage, end, write); },
          [&](MeasuredRowGroup group) { end.lineage = std::move(group); });
      if (end.lineage.encoded.rows != piece.end - piece.first)
        throw Error(ErrorKind::unsupported, "the row ids of a row group do not fit one column chunk");
    }
    in_file("data file", file.path, [&] {
      end.source.emplace(store().open_sized(file.path, file.size_bytes));
      // Many units may be queued, so only a small one is prefetched now.
      if (piece.bytes <= settings_.memory_bytes / 32)
        end.source->will_read(piece.part.index, unit.copied_columns);
    });
    return end;
  }

  void count_encoded(const UnitEnd& end) {
    result_.decoded += end.digest;
    for (const SampledRow& row : end.sampled_rows)
      result_.sampled_rows.push_back({row.input, row.position, rows_ + row.number});
    rows_ += end.digest.rows;
  }

  void add_copy(const Unit& unit, const UnitEnd& end) {
    const Piece& piece = unit.pieces.front();
    const ContentFile& file = data_of(piece).file;
    with_context("copying from " + file.path, [&] {
      const rows::ParquetSource& source = *end.source;
      const int group = piece.part.index;
      if (piece.bytes > settings_.memory_bytes / 32) source.will_read(group, unit.copied_columns);
      ContentFile statistics = source.statistics(group, unit.copied_columns, layout_, file);
      if (settings_.has_lineage()) add_columns(statistics.details, end.lineage.statistics.details);
      assembly_.add_copy(source, group, unit.copied_columns, end.lineage.encoded.chunks,
                         std::move(statistics),
                         {.first_number = rows_, .rows = source.rows(group), .lineage = end.digest});
      rows_ += source.rows(group);
    });
    result_.sampled_rows.push_back({piece.input, piece.end - 1, rows_ - 1});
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

  const RewriteInputs& inputs_;
  const RewriteSettings& settings_;
  const rows::ParquetLayout& layout_;
  const table::PlacedFile& first_;
  Assembly assembly_;
  std::int64_t limit_bytes_;
  std::int64_t row_group_bytes_;
  int own_columns_;

  /// In all the outputs so far.
  std::int64_t rows_ = 0;
  Rewritten result_;
};

}  // namespace

std::optional<Rewritten> splice_files(const RewriteInputs& inputs, const RewriteSettings& settings,
                                      table::NewFiles& files) {
  return Splicer(inputs, settings, files).run();
}

}  // namespace icekeel::maintain
