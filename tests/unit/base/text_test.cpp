#include "base/text.h"

#include <gtest/gtest.h>

#include "base/json/json.h"
#include "base/units.h"

namespace icekeel::inline base {
namespace {

TEST(Printable, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1b[2Jb\n"), "a\\x1b[2Jb\\x0a");
  EXPECT_EQ(printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(printable(*parse_hex("e280ae")), "\\u202e");
  EXPECT_EQ(printable("\xff\xc0\x80"), "\\xff\\xc0\\x80");
  EXPECT_EQ(printable("Zürich 東京"), "Zürich 東京");
}

TEST(JsonText, EscapesControlsAndReplacesInvalidUtf8) {
  EXPECT_EQ(to_text(Json("\x7f\xc2\x9b é")), "\"\\u007f\\u009b é\"");
  EXPECT_EQ(to_text(Json("a\xff")), "\"a\xef\xbf\xbd\"");
}

TEST(ShellQuote, MakesOneInertWord) {
  EXPECT_EQ(shell_quote("db.events"), "db.events");
  EXPECT_EQ(shell_quote(""), "''");
  EXPECT_EQ(shell_quote("$(rm -rf)"), "'$(rm -rf)'");
  EXPECT_EQ(shell_quote("it's"), "\"it's\"");
  EXPECT_EQ(shell_quote("it's `x`"), "'it'\\''s `x`'");
  EXPECT_EQ(shell_quote("a\n'b"), "$'a\\x0a\\'b'");
}

TEST(Suggestions, NameTheNearestCandidateOnly) {
  const std::vector<std::string> names = {"db.events", "db.orders"};
  EXPECT_EQ(did_you_mean("db.evnts", names), "Did you mean 'db.events'?");
  EXPECT_EQ(did_you_mean("ORDERS", names), "Did you mean 'db.orders'?");
  EXPECT_EQ(did_you_mean("something.else", names), "");
}

TEST(Sizes, AreBinaryWithEverySuffix) {
  for (const char* text : {"134217728", "128MiB", "128MB", "128m", "128 mb", "0.125g"})
    EXPECT_EQ(parse_size(text), 128 * mib) << text;
  for (const char* text : {"", "-1", "12x", "1.2.3m", "m", "1e3", "9999999p"})
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
}

TEST(Ages, NeedAUnit) {
  EXPECT_EQ(parse_age("0s"), 0);
  EXPECT_EQ(parse_age("36h"), 129'600'000);
  EXPECT_EQ(parse_age("7d"), 604'800'000);
  EXPECT_EQ(parse_age("7"), std::nullopt);
  EXPECT_EQ(parse_age("3m"), 180'000);
  EXPECT_EQ(parse_age("3M"), std::nullopt);
}

TEST(Quantities, ReadAsPeopleSayThem) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_bytes(mib - 1), "1 MiB");
  EXPECT_EQ(format_bytes(std::numeric_limits<std::int64_t>::max()), "8 EiB");
  EXPECT_EQ(counted(1, "file"), "1 file");
  EXPECT_EQ(counted(1'234'567, "file"), "1,234,567 files");
  EXPECT_EQ(format_duration(90 * minute_ms), "1.5 hours");
  EXPECT_EQ(format_percent(0.00001), "under 0.1%");
}

}  // namespace
}  // namespace icekeel::inline base
