#include "rows/sort/sorter.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/concatenate.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <deque>
#include <ranges>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/batch_store.h"

namespace icekeel::rows {
namespace {

/// A merge holds one block of each run, so a run is cut into this many at least.
constexpr std::int64_t blocks_per_run = 256;
/// More runs than this are merged in several passes.
constexpr std::size_t max_merged_runs = 96;
constexpr std::int64_t max_block_rows = 16'384;

/// A key's prefix as integers, which decide nearly every comparison.
struct Entry {
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  std::int32_t row = 0;
  bool is_longer = false;
};

Entry entry_of(std::string_view key, std::int64_t row) {
  std::array<std::uint64_t, 2> start{};
  key.copy(reinterpret_cast<char*>(start.data()), sizeof start);
  return {std::byteswap(start[0]), std::byteswap(start[1]), static_cast<std::int32_t>(row),
          key.size() > sizeof start};
}

/// `key_of(entry)` is asked only for a tie.
template <typename KeyOf>
bool comes_before(const Entry& a, const Entry& b, KeyOf key_of) {
  if (a.high != b.high) return a.high < b.high;
  if (a.low != b.low) return a.low < b.low;
  const int order = a.is_longer || b.is_longer ? key_of(a).compare(key_of(b)) : 0;
  return order != 0 ? order < 0 : a.row < b.row;
}

const arrow::BinaryArray& keys_of(const Batch& batch) {
  return static_cast<const arrow::BinaryArray&>(*batch.columns.back());
}

/// A column at a time, so that only one is ever held twice.
Batch join(std::vector<Batch> batches) {
  Batch whole;
  for (const Batch& batch : batches) whole.rows += batch.rows;
  for (std::size_t i = 0; i < batches.front().columns.size(); ++i) {
    std::vector<ArrayPtr> pieces;
    for (Batch& batch : batches) pieces.push_back(std::move(batch.columns[i]));
    whole.columns.push_back(checked(arrow::Concatenate(pieces)));
  }
  return whole;
}

}  // namespace

struct Sorter::Run {
  /// In the spill file.
  std::deque<io::ByteRange> blocks;
  Batch block;
  /// The block's rows before `given` have been passed on, and those before `taken` are about to be.
  std::int64_t given = 0;
  std::int64_t taken = 0;

  void load(const ScratchFile& spill, const std::shared_ptr<arrow::Schema>& schema) {
    assert(!blocks.empty() && given == block.rows && "a block is replaced only when all of it was passed on");
    block = read_spilled_batch(spill, schema, blocks.front());
    blocks.pop_front();
    given = taken = 0;
  }
};

// Joining the batches, and the entries, take as much again at worst; and one array holds at most 2 GiB.
Sorter::Sorter(std::int64_t memory_bytes) : run_bytes_(std::min(memory_bytes / 2, gib)) {}

Sorter::~Sorter() = default;

void Sorter::add(Batch batch, ArrayPtr keys) {
  batch.columns.push_back(std::move(keys));
  assert(is_rectangular(batch) && "there is one key for each row");
  if (!schema_) schema_ = unnamed_schema(batch);
  held_bytes_ += static_cast<std::int64_t>(memory_bytes(batch) + (batch.rows * sizeof(Entry)));
  held_.push_back(std::move(batch));
  if (held_bytes_ >= run_bytes_) spill();
}

void Sorter::sort_held(const Consume& consume) {
  if (held_.empty()) return;
  const Batch whole = join(std::exchange(held_, {}));
  held_bytes_ = 0;
  const arrow::BinaryArray& keys = keys_of(whole);
  std::vector<Entry> entries(whole.rows);
  for (std::int64_t row = 0; row < whole.rows; ++row) entries[row] = entry_of(keys.GetView(row), row);
  std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
    return comes_before(a, b, [&](const Entry& entry) { return keys.GetView(entry.row); });
  });
  const std::int64_t block_rows = std::clamp<std::int64_t>(
      run_bytes_ / blocks_per_run * whole.rows / static_cast<std::int64_t>(memory_bytes(whole) + 1), 1,
      max_block_rows);
  std::vector<std::int32_t> order;
  for (std::int64_t first = 0; first < whole.rows; first += block_rows) {
    check_cancelled();
    order.clear();
    for (std::int64_t i = first; i < std::min(first + block_rows, whole.rows); ++i)
      order.push_back(entries[i].row);
    consume(take(whole, order));
  }
}

void Sorter::spill() {
  if (held_.empty()) return;
  Run& run = runs_.emplace_back();
  sort_held([&](const Batch& rows) { write_blocks(rows, run); });
}

void Sorter::write_blocks(const Batch& rows, Run& run) {
  const auto batch = arrow::RecordBatch::Make(schema_, rows.rows, rows.columns);
  // Wide rows may have been sorted next to each other.
  const std::int64_t max_bytes = std::max(2 * run_bytes_ / blocks_per_run, 16 * kib);
  std::int64_t size = 0;
  check(arrow::ipc::GetRecordBatchSize(*batch, &size));
  if (size > max_bytes + (kib * std::ssize(rows.columns) / 4) && rows.rows > 1) {
    write_blocks(slice(rows, 0, rows.rows / 2), run);
    return write_blocks(slice(rows, rows.rows / 2, rows.rows - (rows.rows / 2)), run);
  }
  run.blocks.push_back(spill_batch(*spill_, schema_, rows));
}

void Sorter::merge(std::span<Run> runs, const Consume& consume) const {
  // Here an entry's `row` is the number of its run.
  const auto key_of = [&](const Entry& entry) {
    return keys_of(runs[entry.row].block).GetView(runs[entry.row].taken);
  };
  const auto comes_after = [&](const Entry& a, const Entry& b) { return comes_before(b, a, key_of); };
  std::vector<Entry> heap;
  const auto offer = [&](std::int32_t run) {
    heap.push_back(entry_of(key_of({.row = run}), run));
    std::ranges::push_heap(heap, comes_after);
  };
  for (std::int32_t run = 0; run < std::ssize(runs); ++run) {
    runs[run].load(*spill_, schema_);
    offer(run);
  }
  // The rows chosen so far lie in slices of blocks; each is known by its slice and its place there.
  std::vector<Batch> slices;
  std::vector<std::int32_t> slice_of_run(runs.size(), -1);
  std::vector<std::pair<std::int32_t, std::int32_t>> chosen;
  const auto cut_slice = [&](std::size_t index) {
    Run& run = runs[index];
    if (slice_of_run[index] >= 0)
      slices[slice_of_run[index]] = slice(run.block, run.given, run.taken - run.given);
    slice_of_run[index] = -1;
    run.given = run.taken;
  };
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, comes_after);
    const std::int32_t index = heap.back().row;
    heap.pop_back();
    Run& run = runs[index];
    if (slice_of_run[index] < 0) {
      slice_of_run[index] = static_cast<std::int32_t>(slices.size());
      slices.emplace_back();
    }
    chosen.emplace_back(slice_of_run[index], run.taken++ - run.given);
    if (run.taken == run.block.rows) {
      cut_slice(index);
      if (!run.blocks.empty()) run.load(*spill_, schema_);
    }
    if (run.taken < run.block.rows) offer(index);
    if (std::ssize(chosen) < max_block_rows && slices.size() < 2 * runs.size() && !heap.empty()) continue;

    for (std::size_t i = 0; i < runs.size(); ++i) cut_slice(i);
    std::vector<std::int32_t> starts = {0};
    for (const Batch& part : slices) starts.push_back(starts.back() + static_cast<std::int32_t>(part.rows));
    std::vector<std::int32_t> order;
    for (const auto& [part, row] : std::exchange(chosen, {})) order.push_back(starts[part] + row);
    consume(take(join(std::exchange(slices, {})), order));
  }
  assert(chosen.empty() && std::ranges::all_of(runs, [](const Run& run) { return run.blocks.empty(); }));
}

void Sorter::finish(const std::function<void(const Batch&)>& consume) {
  const auto without_keys = [&](Batch batch) {
    batch.columns.pop_back();
    consume(batch);
  };
  if (runs_.empty()) return sort_held(without_keys);
  spill();
  while (runs_.size() > max_merged_runs) {
    // Merge adjacent runs, so that equal keys keep their order.
    std::vector<Run> longer;
    for (const auto some : std::views::chunk(runs_, max_merged_runs)) {
      Run& run = longer.emplace_back();
      merge(some, [&](const Batch& rows) { write_blocks(rows, run); });
      for (Run& merged : some) merged.block = {};
    }
    runs_ = std::move(longer);
  }
  merge(runs_, without_keys);
}

}  // namespace icekeel::rows
