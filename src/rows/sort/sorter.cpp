#include "rows/sort/sorter.h"

#include <arrow/array/concatenate.h>

#include <algorithm>
#include <cassert>
#include <numeric>
#include <ranges>

#include "base/cancellation.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/sort/key_prefix.h"
#include "rows/sort/merge.h"

namespace icekeel::rows {
namespace {

/// A merge holds one block of each run, so a run is cut into this many at least.
constexpr std::int64_t blocks_per_run = 256;
/// What sorting needs for a row: its prefix, and its digits and number twice.
constexpr std::int64_t sorting_bytes_per_row = sizeof(KeyPrefix) + (2 * sizeof(std::uint64_t));

__extension__ using PrefixBits = unsigned __int128;

PrefixBits bits_of(const KeyPrefix& prefix) {
  return (PrefixBits{prefix.high} << 64) | prefix.low;
}

/// A stable radix sort by the high halves, which are below 2 to the power of `bits`.
void sort_by_high_half(std::vector<std::uint64_t>& items, int bits) {
  constexpr int digit_bits = 8;
  std::vector<std::uint64_t> moved(items.size());
  for (int shift = 32; shift < 32 + bits; shift += digit_bits) {
    std::array<std::size_t, 1 << digit_bits> places{};
    for (const std::uint64_t item : items) ++places[(item >> shift) % places.size()];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const std::uint64_t item : items) moved[places[(item >> shift) % places.size()]++] = item;
    items.swap(moved);
  }
}

/// Sorts by the first four bytes in which any prefixes differ, and compares whole keys only where those are
/// equal.
std::vector<std::int32_t> sorted_order(const arrow::BinaryArray& keys) {
  const auto is_before = [&](const KeyPrefix& a, const KeyPrefix& b) {
    return comes_before(a, b, [&](const KeyPrefix& prefix) { return keys.GetView(prefix.number); });
  };
  std::vector<KeyPrefix> prefixes;
  prefixes.reserve(keys.length());
  PrefixBits differing = 0;
  bool has_longer = false;
  for (std::int64_t row = 0; row < keys.length(); ++row) {
    const KeyPrefix& prefix = prefixes.emplace_back(prefix_of(keys.GetView(row), row));
    differing |= bits_of(prefix) ^ bits_of(prefixes.front());
    has_longer = has_longer || prefix.is_longer;
  }
  if (std::ranges::is_sorted(prefixes, is_before)) return {};

  std::vector<int> shifts;
  for (int shift = 120; shift >= 0; shift -= 8) {
    if (static_cast<std::uint8_t>(differing >> shift) != 0) shifts.push_back(shift);
  }
  const bool digits_decide = shifts.size() <= 4 && !has_longer;
  shifts.resize(std::min<std::size_t>(shifts.size(), 4));
  std::vector<std::uint64_t> items(prefixes.size());
  for (std::size_t row = 0; row < items.size(); ++row) {
    std::uint64_t digits = 0;
    for (const int shift : shifts)
      digits = (digits << 8) | static_cast<std::uint8_t>(bits_of(prefixes[row]) >> shift);
    items[row] = (digits << 32) | row;
  }
  sort_by_high_half(items, 8 * static_cast<int>(shifts.size()));

  std::vector<std::int32_t> order;
  order.reserve(items.size());
  std::vector<KeyPrefix> tied;
  for (const auto same :
       std::views::chunk_by(items, [](std::uint64_t a, std::uint64_t b) { return a >> 32 == b >> 32; })) {
    if (digits_decide || same.size() == 1) {
      for (const std::uint64_t item : same) order.push_back(static_cast<std::int32_t>(item));
      continue;
    }
    tied.clear();
    for (const std::uint64_t item : same) tied.push_back(prefixes[static_cast<std::uint32_t>(item)]);
    std::ranges::sort(tied, is_before);
    for (const KeyPrefix& prefix : tied) order.push_back(prefix.number);
  }
  return order;
}

}  // namespace

Batch join_batches(std::vector<Batch> batches) {
  if (batches.size() == 1) return std::move(batches.front());
  Batch whole;
  for (const Batch& batch : batches) whole.rows += batch.rows;
  for (std::size_t i = 0; i < batches.front().columns.size(); ++i) {
    std::vector<ArrayPtr> pieces;
    for (Batch& batch : batches) pieces.push_back(std::move(batch.columns[i]));
    whole.columns.push_back(checked(arrow::Concatenate(pieces)));
  }
  return whole;
}

// Joining the batches takes as much again at worst; and one array holds at most 2 GiB.
Sorter::Sorter(std::int64_t memory_bytes) : run_bytes_(std::min(memory_bytes / 2, gib)) {}

std::int64_t Sorter::block_bytes() const {
  return run_bytes_ / blocks_per_run;
}

void Sorter::add(Batch batch, ArrayPtr keys) {
  batch.columns.push_back(std::move(keys));
  assert(is_rectangular(batch) && "there is one key for each row");
  if (batch.rows == 0) return;
  held_bytes_ += static_cast<std::int64_t>(memory_bytes(batch)) + (batch.rows * sorting_bytes_per_row);
  held_.push_back(std::move(batch));
  if (held_bytes_ >= run_bytes_) end_run(/*spills=*/true);
}

void Sorter::sort_held(const std::function<void(const Batch&)>& consume) {
  if (held_.empty()) return;
  const Batch whole = join_batches(std::exchange(held_, {}));
  held_bytes_ = 0;
  // It is empty if the rows are in order already.
  const std::vector<std::int32_t> order = sorted_order(keys_of(whole));
  const std::int64_t block_rows = std::clamp<std::int64_t>(
      block_bytes() * whole.rows / static_cast<std::int64_t>(memory_bytes(whole) + 1), 1, max_block_rows);
  for (std::int64_t first = 0; first < whole.rows; first += block_rows) {
    check_cancelled();
    const std::int64_t count = std::min(block_rows, whole.rows - first);
    consume(order.empty() ? slice(whole, first, count) : take(whole, std::span(order).subspan(first, count)));
  }
}

void Sorter::end_run(bool spills) {
  if (held_.empty()) return;
  SortedRun& run = runs_.emplace_back(spills ? spill_ : nullptr, block_bytes());
  sort_held([&](const Batch& rows) { run.append(rows); });
}

std::vector<SortedRun> Sorter::take_runs(bool spills_last_run) {
  end_run(spills_last_run);
  return std::exchange(runs_, {});
}

void Sorter::finish(const std::function<void(const Batch&)>& consume) {
  if (runs_.empty()) {
    return sort_held([&](Batch batch) {
      batch.columns.pop_back();
      consume(batch);
    });
  }
  const std::vector<SortedRun> runs =
      with_fewer_runs(take_runs(/*spills_last_run=*/true), block_bytes(), calling_thread_only());
  merge_runs(parts_in_range(runs, {}, 0), consume);
}

}  // namespace icekeel::rows
