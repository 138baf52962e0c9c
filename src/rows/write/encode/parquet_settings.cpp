#include "rows/write/encode/parquet_settings.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::rows {
namespace {

constexpr std::int64_t largest_int = std::numeric_limits<std::int32_t>::max();

[[noreturn]] void refuse(const Properties& properties, const std::string& key, std::string_view wanted) {
  throw Error(ErrorKind::invalid,
              fmt::format("the table property {} is '{}', which is not {}", key, properties.at(key), wanted),
              "Correct or remove the property.");
}

std::optional<std::int64_t> whole_number(const Properties& properties, const std::string& key,
                                         std::int64_t least, std::int64_t most) {
  const auto text = find_property(properties, key);
  if (!text) return std::nullopt;
  const auto number = parse_integer(trim(*text));
  if (!number || *number < least || *number > most)
    refuse(properties, key, fmt::format("a whole number from {} to {}", least, most));
  return number;
}

std::map<int, ParquetColumnSettings> column_settings(const TableMetadata& metadata) {
  const Properties& properties = metadata.properties;
  std::map<int, ParquetColumnSettings> columns;
  for (const Column& column : all_columns(metadata.current_schema())) {
    const auto is_on = [&](const ColumnProperty<bool>& property) {
      const std::string key = property.key(column.name());
      return FlagProperty{key.c_str(), property.default_value}.read(properties);
    };
    const std::string fpp_key = table_property::column_bloom_fpp.key(column.name());
    ParquetColumnSettings& settings = columns[column.field->id];
    settings.has_dictionary = is_on(table_property::column_dictionary);
    settings.has_footer_statistics = is_on(table_property::column_statistics);
    settings.has_bloom_filter = is_on(table_property::column_bloom_filter);
    settings.bloom_distinct_values =
        whole_number(properties, table_property::column_bloom_ndv.key(column.name()), 1, largest_int);
    if (const auto text = find_property(properties, fpp_key)) {
      const double rate = parse_number(trim(*text)).value_or(0);
      if (rate <= 0 || rate >= 1) refuse(properties, fpp_key, "a number between 0 and 1");
      settings.bloom_false_positive_rate = rate;
    }
  }
  return columns;
}

/// Java ignores the level of a codec that has none.
std::optional<int> codec_level(const Properties& properties, const std::string& key, ParquetCodec codec) {
  switch (codec) {
    case ParquetCodec::zstd: return whole_number(properties, key, -131'072, 22);
    case ParquetCodec::gzip: return whole_number(properties, key, 1, 9);
    case ParquetCodec::brotli: return whole_number(properties, key, 0, 11);
    default: return std::nullopt;
  }
}

}  // namespace

ParquetCodec parse_parquet_codec(std::string_view name) {
  // In the order of ParquetCodec.
  const std::vector<std::string> names = {"uncompressed", "snappy", "gzip", "brotli", "zstd", "lz4_raw"};
  const std::string lower = lowercase(trim(name));
  if (lower == "none") return ParquetCodec::uncompressed;
  // Parquet has withdrawn its first LZ4 codec, whose framing its readers disagree about.
  if (lower == "lz4") return ParquetCodec::lz4_raw;
  const auto found = std::ranges::find(names, lower);
  if (found == names.end()) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not a Parquet codec that can be written", name),
                suggest_one_of(lower, names));
  }
  return static_cast<ParquetCodec>(found - names.begin());
}

ParquetSettings parquet_settings(const TableMetadata& metadata, FileContent content) {
  const Properties& properties = metadata.properties;
  const auto key = [&](const auto& property) -> std::string {
    const bool is_own = content != FileContent::data && properties.contains(property.delete_key);
    return is_own ? property.delete_key : property.key;
  };
  const auto read_size = [&](const ParquetProperty<std::int64_t>& property, std::int64_t& size) {
    size = whole_number(properties, key(property), 1, largest_int).value_or(property.default_value);
  };
  ParquetSettings settings{.escapes_names = true,
                           .columns_by_field_id = column_settings(metadata),
                           .metrics = metrics_modes(metadata)};
  if (const auto name = find_property(properties, key(table_property::parquet_codec))) {
    settings.codec = with_context("the table property " + key(table_property::parquet_codec),
                                  [&] { return parse_parquet_codec(*name); });
  }
  settings.codec_level = codec_level(properties, key(table_property::parquet_codec_level), settings.codec);
  read_size(table_property::parquet_row_group_bytes, settings.row_group_bytes);
  read_size(table_property::parquet_page_bytes, settings.page_bytes);
  read_size(table_property::parquet_page_rows, settings.page_rows);
  read_size(table_property::parquet_dictionary_bytes, settings.dictionary_bytes);
  read_size(table_property::parquet_bloom_filter_bytes, settings.bloom_filter_bytes);
  settings.has_v2_pages =
      lowercase(find_property(properties, key(table_property::parquet_page_version)).value_or("")) == "v2";
  return settings;
}

void fit_to_memory(ParquetSettings& settings, const Schema& schema, std::int64_t memory_bytes) {
  // An encoder has several copies of its page, a hash table for its dictionary, and a codec's state.
  constexpr std::int64_t copies = 8;
  const std::int64_t columns = std::max<std::int64_t>(std::ssize(all_columns(schema)), 1);
  const std::int64_t most = std::max(memory_bytes / copies / columns, 16 * kib);
  settings.page_bytes = std::min(settings.page_bytes, most);
  settings.dictionary_bytes = std::min(settings.dictionary_bytes, most);
}

std::int64_t target_file_bytes(const TableMetadata& metadata) {
  return whole_number(metadata.properties, table_property::target_file_bytes.key, 1,
                      std::numeric_limits<std::int64_t>::max())
      .value_or(table_property::target_file_bytes.default_value);
}

}  // namespace icekeel::rows
