#include "input/values/value_format.h"

#include <gtest/gtest.h>

#include "format/values/value_text.h"
#include "input/values/plain.h"
#include "support/text_feed.h"

namespace icekeel::input {
namespace {

/// The value as a scan would print it, or "refused".
std::string read_as(const std::string& type_name, std::string_view text, const InputOptions& options = {}) {
  const Type type = edit::parse_columns("c " + type_name).at(0).type;
  try {
    return to_string(type, ValueReader(type, {}, options).read({.kind = CellKind::field, .text = text}));
  } catch (const Error&) {
    return "refused";
  }
}

TEST(ValueFormat, ANumberIsExactOrRefused) {
  for (const char* text : {"-1234.5", " -1,234.50 ", "(1 234.5)", "1'234.5-", "\u22121234.500", "-1.2345e3"})
    EXPECT_EQ(read_as("decimal(9, 2)", text), "-1234.50") << text;
  for (const char* text : {"1.234,5", "12,34.5", "1.005", "10000000", "1..2", "--1", "1 2", "0x10", "5%"})
    EXPECT_EQ(read_as("decimal(9, 2)", text), "refused") << text;
  EXPECT_EQ(read_as("decimal(9, 2)", "1.234,5", {.decimal_mark = ','}), "1234.50");
  EXPECT_EQ(read_as("bigint", "-9223372036854775808"), "-9223372036854775808");
  EXPECT_EQ(read_as("bigint", "12,34,567"), "1234567");
  EXPECT_EQ(read_as("bigint", "7.0"), "7");
  for (const char* text : {"9223372036854775808", "1.23457E+15", "7.5", "inf"})
    EXPECT_EQ(read_as("bigint", text), "refused") << text;
}

TEST(ValueFormat, TheFastPathForTimesAgreesWithTheFullParser) {
  const InputOptions options;
  const ValueReader dates({.kind = TypeKind::date}, {}, options);
  const ValueReader instants({.kind = TypeKind::timestamptz}, {}, options);
  const std::string sample = "2024-02-29T23:59:58.012345Z";
  int taken = 0;
  for (std::size_t length = 0; length <= sample.size(); ++length) {
    for (std::size_t at = 0; at < length; ++at) {
      for (const char letter : std::string_view("0123469 :-.TZ")) {
        std::string text = sample.substr(0, length);
        text[at] = letter;
        const Cell cell{.kind = CellKind::field, .text = text};
        if (const auto micros = plain_timestamp(text)) {
          EXPECT_EQ(instants.read(cell), Value(*micros)) << text;
          ++taken;
        }
        if (const auto days = plain_date(text)) {
          EXPECT_EQ(dates.read(cell), Value(std::int64_t{*days})) << text;
        }
      }
    }
  }
  EXPECT_GT(taken, 500);
}

TEST(ValueFormat, ADateIsOneDayOrRefused) {
  for (const char* text : {"2024-02-29", "2024/2/29", "29.02.2024", "2/29/2024", "20240229",
                           "Thu, 29 Feb 2024", "February 29th, 2024", "29FEB2024", "2024-02-29 00:00:00"})
    EXPECT_EQ(read_as("date", text), "2024-02-29") << text;
  for (const char* text :
       {"2023-02-29", "1/2/2024", "29/02/24", "2024-02-29 00:00:01", "45351", "0000-00-00"})
    EXPECT_EQ(read_as("date", text), "refused") << text;
}

TEST(ValueFormat, AnInstantKeepsItsOffsetAndRoundsDownBefore1970) {
  const std::string noon = read_as("timestamp", "2026-01-31T12:00:00Z");
  EXPECT_TRUE(noon.starts_with("2026-01-31T12:00:00"));
  for (const char* text : {"2026-01-31 12:00", "1/31/2026 12:00:00 PM", "2026-01-31T17:30:00+0530",
                           "2026-01-31 04:00:00.000-08", "Sat, 31 Jan 2026 12:00:00 GMT"})
    EXPECT_EQ(read_as("timestamp", text), noon) << text;
  EXPECT_EQ(read_as("timestamp", "2026-01-31 12:00 CET"), "refused");
  EXPECT_EQ(
      read_as("timestamp_ntz", "-1", {.epoch_ticks_per_second = 1'000'000'000, .truncates_times = true}),
      "1969-12-31T23:59:59.999999");
}

}  // namespace
}  // namespace icekeel::input
