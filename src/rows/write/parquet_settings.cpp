#include "rows/write/parquet_settings.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace icekeel {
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
    const auto key = [&](std::string_view name) {
      return fmt::format("write.parquet.{}.column.{}", name, column.name());
    };
    const auto is_on = [&](std::string_view name, std::string_view otherwise) {
      return lowercase(find_property(properties, key(name)).value_or(otherwise)) == "true";
    };
    ParquetColumnSettings& settings = columns[column.field->id];
    settings.has_dictionary = is_on("dict-encoding-enabled", "true");
    settings.has_footer_statistics = is_on("stats-enabled", "true");
    settings.has_bloom_filter = is_on("bloom-filter-enabled", "false");
    settings.bloom_distinct_values = whole_number(properties, key("bloom-filter-ndv"), 1, largest_int);
    if (const auto text = find_property(properties, key("bloom-filter-fpp"))) {
      const double rate = parse_number(trim(*text)).value_or(0);
      if (rate <= 0 || rate >= 1) refuse(properties, key("bloom-filter-fpp"), "a number between 0 and 1");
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
  const auto key = [&](const std::string& name) {
    const std::string for_deletes = "write.delete.parquet." + name;
    const bool is_own = content != FileContent::data && properties.contains(for_deletes);
    return is_own ? for_deletes : "write.parquet." + name;
  };
  const auto read_size = [&](const std::string& name, std::int64_t& size) {
    size = whole_number(properties, key(name), 1, largest_int).value_or(size);
  };
  ParquetSettings settings{.escapes_names = true,
                           .columns_by_field_id = column_settings(metadata),
                           .metrics = metrics_modes(metadata)};
  if (const auto name = find_property(properties, key("compression-codec"))) {
    settings.codec = with_context("the table property " + key("compression-codec"),
                                  [&] { return parse_parquet_codec(*name); });
  }
  settings.codec_level = codec_level(properties, key("compression-level"), settings.codec);
  read_size("row-group-size-bytes", settings.row_group_bytes);
  read_size("page-size-bytes", settings.page_bytes);
  read_size("page-row-limit", settings.page_rows);
  read_size("dict-size-bytes", settings.dictionary_bytes);
  read_size("bloom-filter-max-bytes", settings.bloom_filter_bytes);
  settings.has_v2_pages = lowercase(find_property(properties, key("page-version")).value_or("")) == "v2";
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
  return whole_number(metadata.properties, "write.target-file-size-bytes", 1,
                      std::numeric_limits<std::int64_t>::max())
      .value_or(512 * mib);
}

}  // namespace icekeel
