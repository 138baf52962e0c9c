#include "base/backoff.h"

#include <gtest/gtest.h>

#include "base/cancellation.h"

namespace icekeel::inline base {
namespace {

TEST(Backoff, GrowsToItsLimitAndStaysThere) {
  const Backoff backoff{.first_ms = 200, .max_ms = 2000, .growth = 4};
  EXPECT_EQ(backoff.delay_ms(0), 200);
  EXPECT_EQ(backoff.delay_ms(1), 800);
  EXPECT_EQ(backoff.delay_ms(2), 2000);
  EXPECT_EQ(backoff.delay_ms(1'000'000), 2000);
}

TEST(Backoff, JitterSubtractsAtMostItsFraction) {
  const Backoff backoff{.first_ms = 100, .max_ms = 100, .jitter = 0.5};
  for (int i = 0; i < 200; ++i) {
    const std::int64_t delay_ms = backoff.delay_ms(i);
    EXPECT_TRUE(delay_ms >= 50 && delay_ms <= 100) << delay_ms;
  }
}

TEST(Backoff, ACancelledOperationWaitsOnlyInAnUncancellableScope) {
  std::stop_source stop;
  stop.request_stop();
  const StopScope scope(stop.get_token());
  EXPECT_FALSE((Backoff{.first_ms = 3'600'000, .max_ms = 3'600'000}.wait(0)));
  const Uncancellable uncancellable;
  EXPECT_TRUE((Backoff{.first_ms = 1, .max_ms = 1}.wait(0)));
}

}  // namespace
}  // namespace icekeel::inline base
