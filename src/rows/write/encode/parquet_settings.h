#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/parallel.h"
#include "base/units.h"
#include "format/manifest/manifest_entry.h"
#include "format/metrics_modes.h"
#include "format/table_properties.h"
#include "rows/file_traits.h"

namespace icekeel::rows {

/// The Parquet compression codecs that can be written.
enum class ParquetCodec : std::uint8_t { uncompressed, snappy, gzip, brotli, zstd, lz4_raw };

/// Throws a usage error that lists the codecs.
ParquetCodec parse_parquet_codec(std::string_view name);

/// The Parquet settings of one column.
struct ParquetColumnSettings {
  bool has_dictionary = table_property::column_dictionary.default_value;
  bool has_footer_statistics = table_property::column_statistics.default_value;
  bool has_bloom_filter = table_property::column_bloom_filter.default_value;
  double bloom_false_positive_rate = table_property::column_bloom_fpp.default_value;
  std::optional<std::int64_t> bloom_distinct_values;
};

/// The settings of a Parquet writer. The defaults suit a file that belongs to no table.
struct ParquetSettings {
  ParquetCodec codec = ParquetCodec::zstd;
  std::optional<int> codec_level;
  std::int64_t row_group_bytes = table_property::parquet_row_group_bytes.default_value;
  std::int64_t page_bytes = table_property::parquet_page_bytes.default_value;
  std::int64_t page_rows = table_property::parquet_page_rows.default_value;
  std::int64_t dictionary_bytes = table_property::parquet_dictionary_bytes.default_value;
  std::int64_t bloom_filter_bytes = table_property::parquet_bloom_filter_bytes.default_value;
  bool has_v2_pages = false;
  /// A table's files escape "a.b" as "a_x2Eb", since their readers match by field id.
  bool escapes_names = false;
  std::map<int, ParquetColumnSettings> columns_by_field_id;
  MetricsModes metrics;
  Properties footer;
  /// The traits of the files that this file replaces.
  FileTraits traits;
  /// If set, these workers encode columns in parallel.
  Workers* workers = nullptr;
};

/// Reads the table's `write.parquet.*` properties, which `write.delete.parquet.*` overrides for delete files.
/// Throws, naming the property, if a value is invalid or unsupported.
ParquetSettings parquet_settings(const TableMetadata& metadata, FileContent content);

/// Makes pages and dictionaries small enough for all of a wide schema's encoders to share `memory_bytes`.
void fit_to_memory(ParquetSettings& settings, const Schema& schema, std::int64_t memory_bytes);

/// `write.target-file-size-bytes`, or 512 MiB.
std::int64_t target_file_bytes(const TableMetadata& metadata);

}  // namespace icekeel::rows
