#include "base/ordered_stream.h"

#include <gtest/gtest.h>

#include <numeric>

#include "base/error.h"
#include "base/shared_cache.h"

namespace icekeel::inline base {
namespace {

using Stream = OrderedStream<std::size_t>;

TEST(OrderedStream, KeepsTheOrderAndTheBudget) {
  Workers workers(4);
  std::atomic<int> held = 0;
  std::vector<std::size_t> seen;
  Stream stream(10, [&](std::size_t item) {
    EXPECT_LE(held--, 10 + 4 + 1);  // Each thread may hold one beyond the budget.
    seen.push_back(item);
    return true;
  });
  EXPECT_TRUE(stream.run(workers, 50, [&](std::size_t task, const Stream::Emit& emit) {
    for (std::size_t i = 0; i < 20; ++i) {
      ++held;
      emit((task * 20) + i, 1);
    }
  }));
  std::vector<std::size_t> expected(1000);
  std::ranges::iota(expected, 0);
  EXPECT_EQ(seen, expected);
}

TEST(OrderedStream, AFailureIsThrownOnlyIfTheConsumerReachesItsTask) {
  Workers workers(4);
  const auto produce = [](std::size_t task, const Stream::Emit& emit) {
    if (task == 2) fail_invalid("broken");
    emit(task, 1);
  };
  EXPECT_FALSE(Stream(100, [](std::size_t item) { return item < 1; }).run(workers, 9, produce));
  EXPECT_THROW(Stream(100, [](std::size_t) { return true; }).run(workers, 9, produce), Error);
}

TEST(SharedCache, EvictsTheLeastRecentlyUsedEntryThatIsNotHeld) {
  SharedCache<int, int> cache(25);
  const auto held = cache.get(1);
  for (const int key : {1, 2, 3}) {
    *cache.get(key) = key;
    cache.set_size(key, 10);
  }
  EXPECT_EQ(std::tuple(*cache.get(1), *cache.get(2), *cache.get(3)), std::tuple(1, 0, 3));
}

}  // namespace
}  // namespace icekeel::inline base
