#include "pages/hybrid.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "pages/buffers.h"
#include "pages/page_header.h"

namespace icekeel::pages {
namespace {

std::vector<std::uint32_t> decode_runs(std::string bytes, int width, std::size_t count, std::size_t step) {
  const std::size_t size = bytes.size();
  bytes.append(padding_bytes, '\xff');
  HybridDecoder decoder(std::string_view(bytes).substr(0, size), width);
  std::vector<std::uint32_t> values(count);
  for (std::size_t at = 0; at < count; at += step)
    decoder.read(std::span(values).subspan(at, std::min(step, count - at)));
  return values;
}

TEST(Hybrid, PacksAsTheFormatsOwnExampleDoes) {
  std::string bytes;
  append_hybrid(bytes, std::vector<std::uint32_t>{0, 1, 2, 3, 4, 5, 6, 7}, 3);
  EXPECT_EQ(bytes, "\x03\x88\xc6\xfa");
}

TEST(Hybrid, KeepsRunsAndNoiseOfEveryWidthWhateverTheStepOfTheReader) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c,bugprone-random-generator-seed)
  for (int width = 1; width <= max_bit_width; ++width) {
    std::vector<std::uint32_t> values;
    while (values.size() < 1000)
      values.insert(values.end(), random() % 20 == 0 ? random() % 90 : 1,
                    static_cast<std::uint32_t>(random() >> (64 - width)));
    std::string bytes;
    append_hybrid(bytes, values, width);
    for (const std::size_t step : {1, 7, 8, 100, 5000})
      EXPECT_EQ(decode_runs(bytes, width, values.size(), step), values)
          << width << " bits in steps of " << step;
  }
}

TEST(Hybrid, ReadsALastGroupThatIsNotPaddedAndNothingAfterIt) {
  EXPECT_EQ(decode_runs("\x03\x88\xc6", 3, 5, 5), (std::vector<std::uint32_t>{0, 1, 2, 3, 4}));
  EXPECT_THROW(decode_runs("\x03\x88\xc6", 3, 6, 6), Error);
}

TEST(PageHeader, AsksForMoreUntilItIsWhole) {
  std::string bytes;
  append_page_header(bytes, {.type = PageType::data_v2,
                             .uncompressed_bytes = 900,
                             .compressed_bytes = 300,
                             .crc = 0xfffffff0,
                             .values = 70'000,
                             .definition_bytes = 5,
                             .is_compressed = false});
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    std::string_view start = std::string_view(bytes).substr(0, length);
    EXPECT_FALSE(take_page_header(start));
  }
  std::string_view whole = bytes;
  const PageHeader header = take_page_header(whole).value_or(PageHeader());
  EXPECT_TRUE(whole.empty());
  EXPECT_EQ(std::tuple(header.crc, header.values, header.definition_bytes, header.is_compressed),
            std::tuple(0xfffffff0, 70'000, 5, false));
}

}  // namespace
}  // namespace icekeel::pages
