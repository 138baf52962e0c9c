#include "base/parallel.h"

#include <latch>
#include <numeric>
#include <thread>

#include "support/assertions.h"

namespace icekeel::inline base {
namespace {

TEST(Workers, ConsumeEveryResultInOrder) {
  Workers workers(4);
  std::vector<std::size_t> seen;
  workers.map_in_order(
      5000, [](std::size_t i) { return i; },
      [&](std::size_t, std::size_t result) { seen.push_back(result); });
  std::vector<std::size_t> expected(5000);
  std::ranges::iota(expected, std::size_t{0});
  EXPECT_EQ(seen, expected);
}

TEST(Workers, RethrowTheEarliestFailureEvenIfItComesLast) {
  Workers workers(2);
  std::latch later_has_failed(1);
  const auto produce = [&](std::size_t i) {
    if (i == 3) later_has_failed.wait();
    if (i == 5) later_has_failed.count_down();
    if (i == 3 || i == 5) fail_invalid("item {}", i);
    return i;
  };
  std::size_t consumed = 0;
  EXPECT_TRUE(fails_with(
      "item 3", [&] { workers.map_in_order(100, produce, [&](std::size_t, std::size_t) { ++consumed; }); }));
  EXPECT_EQ(consumed, 3);
}

TEST(Workers, ShareOneLimitBetweenNestedLoops) {
  Workers workers(3);
  std::atomic<int> running = 0;
  std::atomic<int> too_many = 0;
  const auto leaf = [&](std::size_t) {
    if (++running > 3) ++too_many;
    std::this_thread::yield();
    --running;
    return 1;
  };
  int total = 0;
  workers.map_in_order(
      20,
      [&](std::size_t) {
        int sum = 0;
        workers.map_in_order(50, leaf, [&](std::size_t, int one) { sum += one; });
        return sum;
      },
      [&](std::size_t, int sum) { total += sum; });
  EXPECT_EQ(total, 1000);
  EXPECT_EQ(too_many, 0);
}

}  // namespace
}  // namespace icekeel::inline base
