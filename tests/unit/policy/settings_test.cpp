#include "policy/retention.h"
#include "policy/thresholds.h"
#include "support/assertions.h"

namespace icekeel::policy {
namespace {

Retention retention_of(const Properties& properties) {
  std::vector<BadProperty> bad;
  return resolve_retention(properties, bad);
}

TEST(Thresholds, TakeTheFlagThenOurPropertyThenIcebergs) {
  std::vector<BadProperty> bad;
  Properties table;
  EXPECT_EQ(resolve_thresholds(table, {}, bad).target_file_bytes, 512 * mib);
  table["write.target-file-size-bytes"] = "1000";
  EXPECT_EQ(resolve_thresholds(table, {}, bad).target_file_bytes, 1000);
  table["icekeel.target-file-size"] = "2k";
  EXPECT_EQ(resolve_thresholds(table, {}, bad).target_file_bytes, 2048);
  EXPECT_EQ(resolve_thresholds(table, {{"target-file-size", "3"}}, bad).target_file_bytes, 3);
  EXPECT_TRUE(bad.empty());
}

TEST(Thresholds, IgnoreABadPropertyButRefuseABadFlag) {
  std::vector<BadProperty> bad;
  EXPECT_EQ(resolve_thresholds({{"write.target-file-size-bytes", "0"}}, {}, bad).target_file_bytes,
            512 * mib);
  EXPECT_EQ(bad.at(0).key, "write.target-file-size-bytes");
  EXPECT_TRUE(fails_with("Did you mean 'skew'?", [] { check_threshold_overrides({{"skeww", "1"}}); }));
  EXPECT_TRUE(fails_with("a number above zero", [] { check_threshold_overrides({{"skew", "nan"}}); }));
}

TEST(Retention, TakesTheLongerOfIcebergsAndAthenas) {
  const Retention both = retention_of({{"history.expire.max-snapshot-age-ms", "5000"},
                                       {"vacuum_max_snapshot_age_seconds", "6"},
                                       {"history.expire.min-snapshots-to-keep", "9"},
                                       {"vacuum_min_snapshots_to_keep", "2"}});
  EXPECT_EQ(both.max_age_ms, 6000);
  EXPECT_EQ(both.max_age_source, "vacuum_max_snapshot_age_seconds");
  EXPECT_EQ(both.min_snapshots, 9);
  EXPECT_EQ(both.min_snapshots_source, "history.expire.min-snapshots-to-keep");
  EXPECT_EQ(retention_of({{"vacuum_max_snapshot_age_seconds", "6"}}).max_age_ms, 6000);
  EXPECT_GT(retention_of({{"vacuum_max_snapshot_age_seconds", "9223372036854775807"}}).max_age_ms,
            365'000 * day_ms);
}

TEST(Retention, ForbidsExpiryWhenItCannotBeReadOrFilesAreShared) {
  EXPECT_EQ(retention_of({}).forbidden, "");
  EXPECT_NE(retention_of({{"history.expire.max-snapshot-age-ms", "30 days"}}).forbidden, "");
  EXPECT_NE(retention_of({{"gc.enabled", "FALSE"}}).forbidden, "");
}

}  // namespace
}  // namespace icekeel::policy
