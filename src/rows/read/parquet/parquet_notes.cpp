#include "rows/read/parquet/parquet_notes.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "base/text.h"
#include "rows/read/parquet/parquet_input.h"

namespace icekeel::rows {
namespace {

bool has_nanoseconds(parquet::Int96Reader& reader) {
  constexpr std::int64_t batch_values = 4096;
  std::vector<parquet::Int96> values(batch_values);
  std::vector<std::int16_t> definitions(batch_values);
  std::vector<std::int16_t> repetitions(batch_values);
  for (std::int64_t count = 0;
       reader.ReadBatch(batch_values, definitions.data(), repetitions.data(), values.data(), &count) > 0;) {
    const auto is_fine = [](const parquet::Int96& value) {
      return ((std::uint64_t{value.value[1]} << 32U) | value.value[0]) % 1000 != 0;
    };
    if (std::ranges::any_of(std::span(values).first(count), is_fine)) return true;
  }
  return false;
}

/// As Spark's own reader decides it.
SparkCalendar calendar_of(const arrow::KeyValueMetadata& notes, bool has_int96) {
  const auto note = [&](const std::string& key) { return notes.Get("org.apache.spark." + key); };
  if (notes.Get("writer.date.proleptic").ValueOr("") == "false")
    return {.has_old_dates = true};  // Hive's mark.
  if (!note("version").ok() && !note("sql.parquet.row.metadata").ok()) return {};
  // Releases before 2.4.1 do not give their version.
  const std::vector<std::string> version = split(note("version").ValueOr("2.0") + ".", '.');
  const std::pair release(parse_integer(version.at(0)).value_or(0), parse_integer(version.at(1)).value_or(0));
  const bool has_old_dates = release.first < 3 || note("legacyDateTime").ok();
  const bool has_old_int96 = release < decltype(release)(3, 1) || note("legacyINT96").ok();
  const std::string zone = note("timeZone").ValueOr("");
  return {has_old_dates, has_int96 ? has_old_int96 : has_old_dates,
          zone == "UTC" || zone == "Etc/UTC" || zone == "GMT" || zone == "Z"};
}

}  // namespace

ParquetNotes read_parquet_notes(std::shared_ptr<const io::InputFile> input) {
  const ParquetInput file = open_parquet_input(std::move(input));
  const auto footer = file.reader->metadata();
  std::vector<int> int96_columns;
  for (int i = 0; i < footer->num_columns(); ++i) {
    if (footer->schema()->Column(i)->physical_type() == parquet::Type::INT96) int96_columns.push_back(i);
  }
  ParquetNotes notes;
  if (const auto& written = footer->key_value_metadata()) {
    notes.calendar = calendar_of(*written, !int96_columns.empty());
    if (written->Contains("org.apache.spark.version")) return notes;  // It has only microseconds.
  }
  try {
    for (int group = 0; group < footer->num_row_groups(); ++group) {
      for (const int column : int96_columns) {
        const auto reader = file.reader->RowGroup(group)->Column(column);
        notes.has_int96_nanoseconds =
            notes.has_int96_nanoseconds || has_nanoseconds(static_cast<parquet::Int96Reader&>(*reader));
      }
    }
  } catch (const parquet::ParquetException&) {
    throw_parquet_failure();
  }
  return notes;
}

}  // namespace icekeel::rows
