#include "io/remap.h"

#include "io/location.h"
#include "support/assertions.h"

namespace icekeel::io {
namespace {

TEST(Locations, KeepTheirBytesInEveryFormOfLocalPath) {
  for (const char* prefix : {"", "file:", "file://", "FILE://", "file://localhost"}) {
    EXPECT_EQ(local_path(prefix + std::string("/a//b%2F+ #c")), "/a//b%2F+ #c") << prefix;
  }
  EXPECT_EQ(local_path("t/ts=10:30/f"), "t/ts=10:30/f");
  EXPECT_EQ(local_path("s3://bucket/key"), std::nullopt);
}

TEST(Remap, TakesTheFirstRuleThatMatchesWholeFolders) {
  const std::vector<RemapRule> rules = {{"s3://b/db/orders", "/one"}, {"s3://b/", "/two/"}};
  EXPECT_EQ(remap("s3://b/db/orders/x%20y//z", rules), "/one/x%20y//z");
  EXPECT_EQ(remap("s3a://b/db/orders/x", rules), "/one/x");
  EXPECT_EQ(remap("s3://b/db/orders_old/x", rules), "/two/db/orders_old/x");
  EXPECT_EQ(remap("s3://bb/x", rules), "s3://bb/x");
}

TEST(Remap, RulesMayHoldEqualsSigns) {
  const RemapRule rule = parse_remap_rule("s3://b/env=prod/t=/copy/env=test");
  EXPECT_EQ(rule.from, "s3://b/env=prod/t");
  EXPECT_EQ(rule.to, "/copy/env=test");
  EXPECT_EQ(parse_remap_rule("old=new").to, "new");
  for (const char* text : {"old", "=new", "old="})
    EXPECT_TRUE(fails_with("--remap", [&] { parse_remap_rule(text); })) << text;
}

}  // namespace
}  // namespace icekeel::io
