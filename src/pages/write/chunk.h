#pragma once

#include <parquet/geospatial/statistics.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace icekeel::pages {

/// An entry of a chunk's offset index.
struct PageLocation {
  /// From the start of the chunk.
  std::int64_t offset = 0;
  std::int32_t size_bytes = 0;
  std::int64_t first_row = 0;
  /// The decoded size of a page of strings.
  std::optional<std::int64_t> text_bytes;
};

/// A column chunk, encoded or copied, with all that a footer says of it except its place in a file.
struct Chunk {
  /// One after another, these are the chunk.
  std::vector<std::string> bytes;
  std::int64_t size_bytes = 0;
  std::int64_t uncompressed_bytes = 0;
  /// The size of the dictionary's page with its header, which comes first.
  std::int64_t dictionary_bytes = 0;
  std::int64_t slots = 0;
  /// How many pages have each encoding.
  std::map<parquet::Encoding::type, std::int32_t> dictionary_encodings;
  std::map<parquet::Encoding::type, std::int32_t> data_encodings;

  std::optional<parquet::EncodedStatistics> statistics;
  std::optional<parquet::SizeStatistics> sizes;
  std::optional<parquet::geospatial::EncodedGeoStatistics> geo_statistics;
  /// Each of these is empty if the chunk has none. The last two are serialised.
  std::vector<PageLocation> offset_index;
  std::string column_index;
  std::string bloom_filter;
};

}  // namespace icekeel::pages
