#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/units.h"
#include "rows/sort/merge.h"
#include "rows/sort/sorter.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

struct SortCase {
  std::size_t shared_key_bytes;
  std::uint64_t distinct_keys;
  std::int64_t memory_bytes;
};

/// The numbers of some rows, as several sorters and a merge of each range order them; and as a stable sort
/// does.
std::pair<std::vector<std::int64_t>, std::vector<std::int64_t>> both_orders(const SortCase& test,
                                                                            std::size_t& ranges) {
  std::mt19937_64 random(test.distinct_keys);
  std::vector<Value> keys;
  std::vector<std::int64_t> expected;
  std::vector<SortedRun> runs;
  for (int share = 0; share < 3; ++share) {
    Sorter sorter(test.memory_bytes);
    for (int batch = 0; batch < 40; ++batch) {
      std::vector<Value> numbers;
      for (int row = 0; row < 50; ++row) {
        numbers.emplace_back(expected.emplace_back(std::ssize(keys)));
        keys.emplace_back(std::string(test.shared_key_bytes, 'k') +
                          std::to_string(random() % test.distinct_keys) + ".");
      }
      sorter.add({{array_of({.kind = TypeKind::int64}, numbers)}, 50},
                 array_of({.kind = TypeKind::binary}, std::span(keys).last(50)));
    }
    runs.append_range(sorter.take_runs(/*spills_last_run=*/share == 1));
  }
  std::ranges::stable_sort(expected, {}, [&](std::int64_t row) { return std::get<std::string>(keys[row]); });

  runs = with_fewer_runs(std::move(runs), kib, calling_thread_only());
  const std::vector<RunBorder> borders = choose_borders(runs, 5);
  ranges = borders.size() + 1;
  std::vector<std::int64_t> found;
  for (std::size_t range = 0; range < ranges; ++range) {
    merge_runs(parts_in_range(runs, borders, range), [&](const Batch& rows) {
      for (std::int64_t row = 0; row < rows.rows; ++row)
        found.push_back(std::get<std::int64_t>(value_at(*rows.columns.at(0), row)));
    });
  }
  return {found, expected};
}

TEST(Sort, RangesOfMergedRunsMakeAStableSort) {
  for (const std::size_t shared : {0, 7, 14, 62, 100}) {
    for (const std::uint64_t distinct : {1, 20, 100'000'000}) {
      for (const std::int64_t memory : {kib, 64 * kib, 4 * mib}) {
        std::size_t ranges = 0;
        const auto [found, expected] = both_orders({shared, distinct, memory}, ranges);
        EXPECT_TRUE(found == expected)
            << shared << " shared bytes, " << distinct << " keys, " << memory << " bytes";
        if (shared == 0 && memory == 64 * kib) {
          EXPECT_EQ(ranges, 5U) << "even the rows of one key are shared out";
        }
      }
    }
  }
}

}  // namespace
}  // namespace icekeel::rows
