#include "rows/sort/sorted_run.h"

#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>

#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/batch_store.h"
#include "rows/ipc_options.h"
#include "rows/sort/key_prefix.h"

namespace icekeel::rows {

void SortedRun::append(const Batch& rows) {
  Block block{.first_row = rows_,
              .rows = rows.rows,
              .key_start = std::string(keys_of(rows).GetView(0).substr(0, key_start_bytes))};
  if (spill_) {
    if (!schema_) schema_ = unnamed_schema(rows);
    std::int64_t size = 0;
    check(arrow::ipc::GetRecordBatchSize(*arrow::RecordBatch::Make(schema_, rows.rows, rows.columns),
                                         ipc_options<arrow::ipc::IpcWriteOptions>(), &size));
    // Wide rows may have been sorted next to each other.
    if (size > std::max(2 * block_bytes_, 16 * kib) + (kib * std::ssize(rows.columns) / 4) && rows.rows > 1) {
      append(slice(rows, 0, rows.rows / 2));
      return append(slice(rows, rows.rows / 2, rows.rows - (rows.rows / 2)));
    }
    block.spilled = spill_batch(*spill_, schema_, rows);
  } else {
    block.held = rows;
  }
  rows_ += rows.rows;
  blocks_.push_back(std::move(block));
}

Batch SortedRun::load(const Block& block) const {
  return spill_ ? read_spilled_batch(*spill_, schema_, block.spilled) : block.held;
}

Batch SortedRun::read(std::int64_t first, std::int64_t end) const {
  const Block& block = *std::prev(std::ranges::upper_bound(blocks_, first, {}, &Block::first_row));
  const std::int64_t count = std::min(end, block.first_row + block.rows) - first;
  return count == block.rows ? load(block) : slice(load(block), first - block.first_row, count);
}

std::int64_t SortedRun::rows_before(std::string_view key, bool includes_key) const {
  const auto is_before = [&](std::string_view other) { return includes_key ? other <= key : other < key; };
  const auto after = std::ranges::partition_point(blocks_, is_before, &Block::key_start);
  if (after == blocks_.begin()) return 0;
  const Block& block = *std::prev(after);
  const Batch rows = load(block);
  const auto numbers = std::views::iota(0, static_cast<std::int32_t>(rows.rows));
  const auto key_at = [&](std::int32_t row) { return keys_of(rows).GetView(row); };
  return block.first_row + (std::ranges::partition_point(numbers, is_before, key_at) - numbers.begin());
}

std::vector<RunBorder> choose_borders(std::span<const SortedRun> runs, std::int64_t count) {
  std::vector<std::pair<RunBorder, std::int64_t>> blocks;
  std::int64_t rows = 0;
  for (const auto [index, run] : std::views::enumerate(runs)) {
    rows += run.rows();
    for (const SortedRun::Block& block : run.blocks()) {
      const bool is_whole_key = block.key_start.size() < SortedRun::key_start_bytes;
      blocks.emplace_back(
          is_whole_key ? RunBorder{block.key_start, index, block.first_row} : RunBorder{block.key_start},
          block.rows);
    }
  }
  std::ranges::sort(blocks);
  std::vector<RunBorder> borders;
  const std::int64_t range_rows = divide_up(std::max<std::int64_t>(rows, 1), count);
  std::int64_t before = 0;
  for (auto& [border, block_rows] : blocks) {
    if (before >= range_rows * (std::ssize(borders) + 1) && (borders.empty() || borders.back() != border))
      borders.push_back(std::move(border));
    before += block_rows;
  }
  return borders;
}

std::vector<RunPart> parts_in_range(std::span<const SortedRun> runs, std::span<const RunBorder> borders,
                                    std::size_t range) {
  std::vector<RunPart> parts;
  for (const auto [index, run] : std::views::enumerate(runs)) {
    const auto rows_before = [&](const RunBorder& border) {
      return index == border.run ? border.row : run.rows_before(border.key, index < border.run);
    };
    parts.push_back({&run, range == 0 ? 0 : rows_before(borders[range - 1]),
                     range == borders.size() ? run.rows() : rows_before(borders[range])});
  }
  return parts;
}

}  // namespace icekeel::rows
