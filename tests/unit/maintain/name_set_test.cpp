#include "maintain/storage/reachability/name_set.h"

#include <gtest/gtest.h>

#include <string>

namespace icekeel::maintain {
namespace {

TEST(NameSet, KnowsEveryNameAndNoOtherAfterSpillingManyTimes) {
  constexpr int names = 10'000;
  NameSet set(1);
  for (int i = 0; i < names; i += 2) ASSERT_TRUE(set.insert(std::to_string(i)));
  for (int i = 0; i < names; ++i) ASSERT_EQ(set.contains(std::to_string(i)), i % 2 == 0) << i;
  for (int i = 0; i < names; ++i) ASSERT_EQ(set.insert(std::to_string(i)), i % 2 != 0) << i;
}

}  // namespace
}  // namespace icekeel::maintain
