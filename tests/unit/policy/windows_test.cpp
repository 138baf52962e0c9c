#include "policy/windows.h"

#include <gtest/gtest.h>

#include "base/calendar.h"
#include "base/units.h"

namespace icekeel::policy {
namespace {

std::int64_t open_hours(std::initializer_list<std::string_view> texts, std::string_view instant) {
  std::vector<Window> windows;
  for (const std::string_view text : texts) windows.push_back(parse_window(text).value());
  return open_for_ms(windows, parse_instant(instant)->epoch_ms()) / hour_ms;
}

TEST(Windows, AWindowPastMidnightBelongsToTheDayOnWhichItStarts) {
  // 2026-01-02 is a Friday.
  EXPECT_EQ(open_hours({"mon-fri 22:00-04:00"}, "2026-01-02T22:00Z"), 6);
  EXPECT_EQ(open_hours({"mon-fri 22:00-04:00"}, "2026-01-03T01:00Z"), 3);
  EXPECT_EQ(open_hours({"mon-fri 22:00-04:00"}, "2026-01-03T23:00Z"), 0);
  EXPECT_EQ(open_hours({"mon-fri 22:00-04:00"}, "2026-01-05T01:00Z"), 0);
}

TEST(Windows, AdjacentWindowsAreJoined) {
  EXPECT_EQ(open_hours({"03:00-05:00", "01:00-03:00"}, "2026-01-02T02:00Z"), 3);
  EXPECT_EQ(open_hours({"Sat, sun 00:00-24:00"}, "2026-01-03T20:00Z"), 24);
  EXPECT_EQ(open_hours({}, "2026-01-03T20:00Z"), 0);
}

TEST(Windows, AnInvalidWindowIsRejected) {
  for (const char* text :
       {"", "2-5", "02:00", "02:00-02:00", "02:60-03:00", "02:00-25:00", "fri- 02:00-03:00"})
    EXPECT_FALSE(parse_window(text)) << text;
}

}  // namespace
}  // namespace icekeel::policy
