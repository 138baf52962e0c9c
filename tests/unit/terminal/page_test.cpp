#include "terminal/page.h"

#include <gtest/gtest.h>

namespace icekeel::terminal {
namespace {

TEST(Page, AlignsAGridByColumnsNotBytes) {
  Page page({});
  const std::vector<GridRow> rows = {{"東京", "1"}, {"é\x1b", "1,000"}};
  page.grid({left("city"), right("n")}, rows, 0);
  EXPECT_EQ(page.take(),
            "city       n\n"
            "東京       1\n"
            "é\\x1b  1,000\n");
}

TEST(Page, WrapsProseButNotLines) {
  Page page({.width = 12});
  page.paragraph("one two three four");
  page.line({"one two three four"});
  EXPECT_EQ(page.take(), "  one two\n  three four\none two three four\n");
}

TEST(Page, ColoursOnlyWhenAsked) {
  Page page({.color = true});
  page.line({{"bad", Tone::high}, " plain"});
  EXPECT_EQ(page.take(), "\x1b[1;31mbad\x1b[0m plain\n");
}

TEST(Bars, ShowAnythingAboveZero) {
  EXPECT_EQ(bar(0, 100, 4), "");
  EXPECT_EQ(bar(1, 1'000'000, 4), "▏");
  EXPECT_EQ(bar(5, 8, 4), "██▌");
  EXPECT_EQ(sparkline(std::vector<std::int64_t>{0, 1, 1000}), "·▁█");
}

}  // namespace
}  // namespace icekeel::terminal
