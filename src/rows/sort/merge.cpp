#include "rows/sort/merge.h"

#include <algorithm>
#include <ranges>

#include "base/cancellation.h"
#include "base/units.h"
#include "rows/sort/key_prefix.h"

namespace icekeel::rows {
namespace {

constexpr std::int64_t max_merged_runs = 96;

class Merge {
 public:
  Merge(std::span<const RunPart> parts, bool keeps_keys, const std::function<void(const Batch&)>& consume)
      : keeps_keys_(keeps_keys), consume_(consume) {
    for (const RunPart& part : parts) {
      if (part.first < part.end) cursors_.push_back({.unread = part});
    }
  }

  void run() {
    for (std::int32_t index = 0; index < std::ssize(cursors_); ++index) {
      load(cursors_[index]);
      offer(index);
    }
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, comes_after());
      const std::int32_t index = heap_.back().number;
      heap_.pop_back();
      take_stretch(index);
      if (chosen_rows_ >= max_block_rows || slices_.size() >= 2 * cursors_.size() || heap_.empty()) pass_on();
    }
  }

 private:
  struct Cursor {
    RunPart unread;
    Batch block;
    /// The block's rows before `given` are in a slice or have been passed on, and those before `taken` are
    /// chosen.
    std::int64_t given = 0;
    std::int64_t taken = 0;
    /// The slice that will hold the rows between the two, if there are any.
    std::int32_t slice = -1;
  };

  /// Neighbouring rows of one slice that are neighbours in the output too.
  struct Stretch {
    std::int32_t slice;
    std::int32_t first;
    std::int32_t rows;
  };

  std::string_view next_key(std::int32_t index) const {
    return keys_of(cursors_[index].block).GetView(cursors_[index].taken);
  }

  struct ComesAfter {
    const Merge& merge;
    bool operator()(const KeyPrefix& a, const KeyPrefix& b) const {
      return comes_before(b, a, [&](const KeyPrefix& prefix) { return merge.next_key(prefix.number); });
    }
  };
  ComesAfter comes_after() const { return {*this}; }

  static void load(Cursor& cursor) {
    cursor.block = cursor.unread.run->read(cursor.unread.first, cursor.unread.end);
    cursor.unread.first += cursor.block.rows;
    cursor.given = cursor.taken = 0;
  }

  void offer(std::int32_t index) {
    heap_.push_back(prefix_of(next_key(index), index));
    std::ranges::push_heap(heap_, comes_after());
  }

  /// Chooses a cursor's rows for as long as they come before every other cursor's.
  void take_stretch(std::int32_t index) {
    Cursor& cursor = cursors_[index];
    if (cursor.slice < 0) {
      cursor.slice = static_cast<std::int32_t>(slices_.size());
      slices_.emplace_back();
    }
    const std::int64_t first = cursor.taken++;
    while (cursor.taken < cursor.block.rows &&
           (heap_.empty() || comes_after()(heap_.front(), prefix_of(next_key(index), index))))
      ++cursor.taken;
    chosen_.push_back({cursor.slice, static_cast<std::int32_t>(first - cursor.given),
                       static_cast<std::int32_t>(cursor.taken - first)});
    chosen_rows_ += cursor.taken - first;
    if (cursor.taken == cursor.block.rows) {
      cut_slice(cursor);
      if (cursor.unread.first == cursor.unread.end) return;
      load(cursor);
    }
    offer(index);
  }

  void cut_slice(Cursor& cursor) {
    if (cursor.slice < 0) return;
    Batch& rows = slices_[std::exchange(cursor.slice, -1)] =
        slice(cursor.block, cursor.given, cursor.taken - cursor.given);
    if (!keeps_keys_) rows.columns.pop_back();
    cursor.given = cursor.taken;
  }

  void pass_on() {
    check_cancelled();
    for (Cursor& cursor : cursors_) cut_slice(cursor);
    std::vector<std::int32_t> starts = {0};
    for (const Batch& part : slices_) starts.push_back(starts.back() + static_cast<std::int32_t>(part.rows));
    std::vector<std::int32_t> order;
    order.reserve(std::exchange(chosen_rows_, 0));
    for (const Stretch& stretch : chosen_) {
      for (std::int32_t i = 0; i < stretch.rows; ++i)
        order.push_back(starts[stretch.slice] + stretch.first + i);
    }
    chosen_.clear();
    const Batch joined = join_batches(std::exchange(slices_, {}));
    consume_(std::ranges::is_sorted(order) ? joined : take(joined, order));
  }

  bool keeps_keys_;
  const std::function<void(const Batch&)>& consume_;
  std::vector<Cursor> cursors_;
  std::vector<KeyPrefix> heap_;
  std::vector<Batch> slices_;
  std::vector<Stretch> chosen_;
  std::int64_t chosen_rows_ = 0;
};

}  // namespace

void merge_runs(std::span<const RunPart> parts, const std::function<void(const Batch&)>& consume) {
  Merge(parts, /*keeps_keys=*/false, consume).run();
}

std::vector<SortedRun> with_fewer_runs(std::vector<SortedRun> runs, std::int64_t block_bytes,
                                       Workers& workers) {
  while (std::ssize(runs) > max_merged_runs) {
    const auto neighbours = std::views::chunk(std::span(runs), max_merged_runs);
    std::vector<SortedRun> longer;
    const auto merge = [&](std::size_t i) {
      SortedRun run(std::make_shared<ScratchFile>(), block_bytes);
      Merge(parts_in_range(neighbours[static_cast<std::int64_t>(i)], {}, 0), /*keeps_keys=*/true,
            [&](const Batch& rows) { run.append(rows); })
          .run();
      return run;
    };
    workers.map_in_order(neighbours.size(), merge,
                         [&](std::size_t, SortedRun run) { longer.push_back(std::move(run)); });
    runs = std::move(longer);
  }
  return runs;
}

}  // namespace icekeel::rows
