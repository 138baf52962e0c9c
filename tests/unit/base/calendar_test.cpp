#include "base/calendar.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace icekeel::inline base {
namespace {

TEST(Calendar, FormatsInstantsBefore1970) {
  EXPECT_EQ(format_timestamp(-1, micros_per_second), "1969-12-31T23:59:59.999999");
  EXPECT_EQ(format_timestamp(1'510'871'468'000'001'001, nanos_per_second), "2017-11-16T22:31:08.000001001");
  EXPECT_EQ(format_instant(0), "1970-01-01T00:00:00+00:00");
}

TEST(Calendar, CoversEveryIcebergDate) {
  EXPECT_EQ(format_date(std::numeric_limits<std::int32_t>::max()), "+5881580-07-11");
  EXPECT_EQ(format_date(std::numeric_limits<std::int32_t>::min()), "-5877641-06-23");
  EXPECT_TRUE(
      rc::check([](std::int32_t days) { RC_ASSERT(days_from_civil(civil_from_days(days)) == days); }));
}

TEST(Instants, AreReadInAnyZone) {
  for (const char* text : {"2017-11-16T22:31:08Z", "2017-11-16 22:31:08", "2017-11-16T14:31:08-08:00",
                           "2017-11-17T04:01:08.0004+0530", "2017-11-16 22:31:08 UTC"}) {
    EXPECT_EQ(parse_instant(text).value().epoch_ms(), 1'510'871'468'000) << text;
  }
  EXPECT_EQ(parse_instant("1970-01-02").value().epoch_ms(), 86'400'000);
}

TEST(Instants, MustExist) {
  for (const char* text : {"2026-02-29", "2026-13-01", "2026-01-00", "2026-01-01T24:00", "2026-01-01T10",
                           "2026-01-01T10:00+1", "today"}) {
    EXPECT_FALSE(parse_instant(text)) << text;
  }
}

TEST(Calendar, RefusesWhatTheTimeLibraryAloneWouldAccept) {
  for (const char* text :
       {"infinite-future", "26-01-31", "-026-01-31", "2026-1-31", " 2026-01-31", "2026-01-31T5:41",
        "2026-01-31T05:41.5Z", "2016-12-31T23:59:60Z", "2026-01-31T05:41:1", "2026-01-31T05:41+01:00:30",
        "2026-01-31T05:41+01:", "2026-01-31T05:41:14.", "2026-01-31T24:00", "2026-02-30", "2026-01-31T",
        "2026-01-31 UTC"})
    EXPECT_FALSE(parse_instant(text)) << text;
  for (const char* text : {"1970-01-01 00:01", "1970-01-01t00:01z", "1970-01-01 00:01:00 UTC",
                           "1970-01-01T01:01+01", "1970-01-01T01:31 +0130"})
    EXPECT_EQ(parse_instant(text).value().epoch_seconds, 60) << text;
  const Instant early = parse_instant("1969-12-31T23:59:59.9999999999").value();
  EXPECT_EQ(early.epoch_seconds, -1);
  EXPECT_EQ(early.nanos, 999'999'999);
}

}  // namespace
}  // namespace icekeel::inline base
