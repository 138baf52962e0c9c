#pragma once

// The header before each page, which is a struct in Thrift's compact protocol.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::pages {

// The numbers of both enums are Parquet's. A file may hold any others.
// NOLINTBEGIN(performance-enum-size)
enum class PageType : std::int32_t { data = 0, dictionary = 2, data_v2 = 3 };
enum class Encoding : std::int32_t { plain = 0, plain_dictionary = 2, rle = 3, rle_dictionary = 8 };
// NOLINTEND(performance-enum-size)

/// The fields of Parquet's PageHeader and of the struct for its type, without the statistics.
struct PageHeader {
  PageType type = PageType::data;
  std::int32_t uncompressed_bytes = -1;
  std::int32_t compressed_bytes = -1;
  std::optional<std::uint32_t> crc;
  /// A dictionary's entries; or a data page's levels, nulls included.
  std::int32_t values = 0;
  Encoding encoding = Encoding::plain;

  // Only in a data page of version 1.
  Encoding definition_encoding = Encoding::rle;
  Encoding repetition_encoding = Encoding::rle;

  // Only in a data page of version 2, whose levels are never compressed.
  std::int32_t nulls = 0;
  std::int32_t rows = 0;
  std::int32_t definition_bytes = 0;
  std::int32_t repetition_bytes = 0;
  bool is_compressed = true;
};

/// Removes a header from the start of `bytes`. Returns nothing, and leaves them alone, if they end first.
/// Throws if the header is garbled; so no size or count in the result is negative, and the levels fit their
/// page.
std::optional<PageHeader> take_page_header(std::string_view& bytes);

void append_page_header(std::string& bytes, const PageHeader& header);

}  // namespace icekeel::pages
