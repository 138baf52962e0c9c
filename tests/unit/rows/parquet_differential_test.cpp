// Our encoder and decoder against the Parquet library's, on seeded random rows and settings.

#include <arrow/array/array_nested.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <gtest/gtest.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <random>

#include "edit/create.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/audit.h"
#include "rows/digest.h"
#include "rows/nested.h"
#include "rows/read/parquet/decode/levels.h"
#include "rows/read/projection.h"
#include "rows/scratch_file.h"
#include "rows/values.h"
#include "rows/write/encode/parquet_schema.h"
#include "rows/write/encode/parquet_writer.h"

namespace icekeel::rows {
namespace {

constexpr std::string_view every_kind =
    "b boolean, i int not null, l long, f float, d double, day date, at timestamptz, small decimal(9,2), "
    "medium decimal(18,0), large decimal(30,4), s string, bytes binary, three fixed(3), id uuid, "
    "point struct<x: int, inner: struct<s: string, flag: boolean>>, tags list<string>, grid "
    "list<list<long>>, "
    "notes map<string, struct<n: double, parts: list<decimal(20,0)>>>";

class RandomRows {
 public:
  explicit RandomRows(int seed) : random_(seed) {}

  template <typename Choice>
  Choice one_of(std::initializer_list<Choice> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Batch batch(const Schema& schema) {
    Batch rows{.rows = one_of({1, 9, 700, 6000})};
    for (const Field& field : schema.fields) rows.columns.push_back(array(field, rows.rows));
    return rows;
  }

 private:
  static Value value(const Type& type, std::uint64_t bits) {
    const auto number = static_cast<std::int64_t>(bits);
    const std::string bytes(reinterpret_cast<const char*>(&bits), sizeof bits);
    switch (type.kind) {
      case TypeKind::boolean: return bits >> 63 == 0;
      case TypeKind::int32:
      case TypeKind::date: return number >> 40;
      case TypeKind::float32:
      case TypeKind::float64: return bits % 7 == 0 ? -0.0 : static_cast<double>(number >> 44) / 4;
      case TypeKind::decimal: return Int128{number} * 12'345'678'901 % power_of_ten(type.precision);
      case TypeKind::string:
        return std::string(bits % 11 == 0 ? bits % 200 : 0, 'x') +
               (bits % 13 == 0 ? "" : "é" + std::to_string(bits >> (bits % 60)));
      case TypeKind::binary: return bytes.substr(bits % 9);
      case TypeKind::fixed: return bytes.substr(0, type.length);
      case TypeKind::uuid: return bytes + bytes;
      default: return number >> 12;
    }
  }

  ArrayPtr primitives(const Type& type, std::int64_t rows) {
    const auto distinct = one_of<std::uint64_t>({1, 3, 300, UINT64_MAX});
    const auto mean_run = one_of<std::uint64_t>({1, 40});
    std::vector<Value> values;
    for (std::uint64_t bits = 0; std::ssize(values) < rows; values.push_back(value(type, bits))) {
      if (random_() % mean_run == 0) bits = ((random_() % distinct) + 1) * 0x9e3779b97f4a7c15;
    }
    return array_of(type, values);
  }

  ArrayPtr array(const Field& field, std::int64_t rows) {
    const std::uint64_t percent = field.required ? 0 : one_of({0, 0, 5, 95, 100});
    std::vector<bool> is_null;
    while (std::ssize(is_null) < rows) is_null.push_back(random_() % 100 < percent);
    std::vector<std::int32_t> offsets = {0};
    for (const bool is_missing : is_null)
      offsets.push_back(offsets.back() + (is_missing ? 0 : one_of({0, 1, 1, 4})));
    const bool is_struct = field.type.kind == TypeKind::structure;
    std::vector<std::string> names;
    std::vector<ArrayPtr> children;
    for (const Field& child : field.type.fields) {
      names.push_back(child.name);
      children.push_back(array(child, is_struct ? rows : offsets.back()));
    }
    return null_where(children.empty() ? primitives(field.type, rows)
                      : is_struct
                          ? make_struct(names, children, rows, nullptr)
                          : make_repeated(arrow::Buffer::FromVector(offsets), children, rows, nullptr),
                      [&](std::int64_t row) { return is_null[row]; });
  }

  std::mt19937_64 random_;
};

Schema schema_of(std::string_view columns) {
  return edit::define_table({{"db"}, "t"}, {.columns = edit::parse_columns(columns)}).schema;
}

ParquetSettings random_settings(RandomRows& random) {
  return {.codec = random.one_of({ParquetCodec::uncompressed, ParquetCodec::zstd, ParquetCodec::snappy,
                                  ParquetCodec::gzip, ParquetCodec::lz4_raw}),
          .page_bytes = random.one_of<std::int64_t>({300, mib}),
          .page_rows = random.one_of({33, 1000, 20'000}),
          .dictionary_bytes = random.one_of<std::int64_t>({200, mib}),
          .has_v2_pages = random.one_of({false, true})};
}

std::string written_by_us(const Schema& schema, const Batch& rows, const ParquetSettings& settings) {
  const auto file = std::make_shared<ScratchFile>();
  ParquetWriter writer(output_to(file), schema, settings);
  writer.write(rows, every_row(rows));
  const ContentFile entry = writer.finish();
  EntryAudit audit(schema, {}, entry);
  EXPECT_EQ(audit.add(rows), std::nullopt);
  EXPECT_EQ(audit.finish(), std::nullopt);
  return read_range(*file, 0, file->size());
}

std::string written_by_library(const Schema& schema, const Batch& rows, const ParquetSettings& settings) {
  arrow::FieldVector fields;
  for (const Field& field : schema.fields)
    fields.push_back(arrow::field(field.name, arrow_type(field.type), !field.required));
  const auto properties = parquet::WriterProperties::Builder()
                              .compression(arrow_codec(settings.codec))
                              ->data_pagesize(settings.page_bytes)
                              ->max_rows_per_page(settings.page_rows)
                              ->dictionary_pagesize_limit(settings.dictionary_bytes)
                              ->data_page_version(settings.has_v2_pages ? parquet::ParquetDataPageVersion::V2
                                                                        : parquet::ParquetDataPageVersion::V1)
                              ->enable_store_decimal_as_integer()
                              ->build();
  const auto stream = checked(arrow::io::BufferOutputStream::Create());
  check(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), rows.columns),
                                   arrow::default_memory_pool(), stream, rows.rows, properties));
  return checked(stream->Finish())->ToString();
}

std::unique_ptr<parquet::arrow::FileReader> library_reader(std::string bytes) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties plain_types;
  plain_types.set_arrow_extensions_enabled(false);
  const auto input = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
  return checked(parquet::arrow::FileReader::Make(
      arrow::default_memory_pool(), parquet::ParquetFileReader::Open(input, properties), plain_types));
}

Batch read_by_library(std::string bytes) {
  const auto table = checked(checked(library_reader(std::move(bytes))->ReadTable())->CombineChunks());
  Batch rows{.rows = table->num_rows()};
  for (const auto& column : table->columns()) rows.columns.push_back(column->chunk(0));
  return rows;
}

void want(StoredField& field, bool keeps_dictionaries) {
  field.is_wanted = true;
  field.keeps_dictionary = field.keeps_pages = keeps_dictionaries;
  for (StoredField& child : field.children) want(child, keeps_dictionaries);
}

std::vector<Batch> read_by_us(std::string_view bytes, bool keeps_dictionaries) {
  const auto held = std::make_shared<ScratchFile>();
  held->append(bytes);
  struct Input final : io::InputFile {
    std::shared_ptr<ScratchFile> file;
    std::int64_t size() const override { return file->size(); }
    std::int64_t read_at(std::int64_t offset, std::span<char> into) const override {
      return file->read_at(offset, into);
    }
  };
  auto input = std::make_unique<Input>();
  input->file = held;
  const auto file = open_parquet(std::move(input));
  for (StoredField& field : file->fields()) want(field, keeps_dictionaries);
  file->start({}, {});
  std::vector<Batch> batches;
  while (const auto rows = file->next()) batches.push_back(rows->batch);
  return batches;
}

void expect_same_columns(const Schema& schema, const Batch& found, const Batch& expected) {
  ASSERT_EQ(found.rows, expected.rows);
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    check(found.columns[i]->ValidateFull());
    EXPECT_TRUE(
        found.columns[i]->Equals(*expected.columns[i], arrow::EqualOptions().signed_zeros_equal(false)))
        << schema.fields[i].name;
  }
}

void expect_same_statistics(const parquet::RowGroupMetaData& found,
                            const parquet::RowGroupMetaData& expected) {
  for (int i = 0; i < expected.num_columns(); ++i) {
    const auto facts = [&](const parquet::RowGroupMetaData& group) {
      const auto chunk = group.ColumnChunk(i);
      const auto statistics = chunk->encoded_statistics();
      const auto sizes = chunk->size_statistics();
      return std::tuple(chunk->num_values(), statistics->min(), statistics->max(),
                        sizes
                            ? std::tuple(sizes->definition_level_histogram, sizes->repetition_level_histogram,
                                         sizes->unencoded_byte_array_data_bytes)
                            : std::tuple<std::vector<std::int64_t>, std::vector<std::int64_t>,
                                         std::optional<std::int64_t>>());
    };
    // Inside a list, the library's own count of nulls leaves out the empty lists for some types. Java's does
    // not.
    const auto sizes = expected.ColumnChunk(i)->size_statistics();
    const bool is_optional = expected.schema()->Column(i)->max_definition_level() > 0;
    EXPECT_EQ(
        found.ColumnChunk(i)->encoded_statistics()->null_count,
        is_optional ? expected.ColumnChunk(i)->num_values() - sizes->definition_level_histogram.back() : 0);
    EXPECT_EQ(facts(found), facts(expected)) << expected.schema()->Column(i)->path()->ToDotString();
  }
}

TEST(ParquetDifferential, TheLibraryAndWeReadEachOthersFilesAndAgreeOnStatistics) {
  const Schema schema = schema_of(every_kind);
  for (int seed = 1; seed <= 24; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    const Batch rows = random.batch(schema);
    const ParquetSettings settings = random_settings(random);
    const std::string ours = written_by_us(schema, rows, settings);
    const std::string theirs = written_by_library(schema, rows, settings);
    expect_same_columns(schema, read_by_library(ours), rows);
    expect_same_columns(schema, concatenate(read_by_us(theirs, false)), rows);
    expect_same_columns(schema, concatenate(read_by_us(ours, true)), rows);
    expect_same_statistics(*library_reader(ours)->parquet_reader()->metadata()->RowGroup(0),
                           *library_reader(theirs)->parquet_reader()->metadata()->RowGroup(0));
  }
}

TEST(ParquetDifferential, DictionaryArraysAreHashedMeasuredAndWrittenAsTheirValuesAre) {
  const Schema schema = schema_of("a string, b struct<s: string>, c list<string>, d map<string, string>");
  int dictionaries = 0;
  for (int seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    const Batch rows = random.batch(schema);
    const Batch whole = read_by_us(written_by_library(schema, rows, {}), true).front();
    const Batch kept = slice(whole, whole.rows / 3, whole.rows - (whole.rows / 3));
    const Batch plain = slice(rows, whole.rows / 3, kept.rows);
    dictionaries += kept.columns[0]->type_id() == arrow::Type::DICTIONARY ? 1 : 0;
    EXPECT_EQ(digest_rows(schema.fields, kept), digest_rows(schema.fields, plain));
    EXPECT_EQ(extent_of(*slice(kept, 0, 1).columns[0]).greatest, value_at(*plain.columns[0], 0));
    const std::string ours = written_by_us(schema, kept, random_settings(random));
    expect_same_columns(schema, read_by_library(ours), plain);
    expect_same_statistics(
        *library_reader(ours)->parquet_reader()->metadata()->RowGroup(0),
        *library_reader(written_by_library(schema, plain, {}))->parquet_reader()->metadata()->RowGroup(0));
  }
  EXPECT_GT(dictionaries, 3);
}

TEST(ParquetDifferential, APageIsCompressedOnceUnlessItsRowsOrItsLevelChange) {
  const Schema schema = schema_of("s string");
  std::vector<Value> values;
  for (int row = 0; row < 70'000; ++row) values.emplace_back(fmt::format("row {} of the table", row));
  const Batch rows{{array_of(schema.fields[0].type, values)}, std::ssize(values)};
  ParquetSettings strong{.codec_level = 9, .page_rows = 9000};
  strong.columns_by_field_id[1].has_dictionary = false;
  const std::string source = written_by_us(schema, rows, strong);
  const auto rewritten = [&](const ParquetSettings& settings, std::int64_t dropped_rows) {
    const auto file = std::make_shared<ScratchFile>();
    ParquetWriter writer(output_to(file), schema, settings);
    std::vector<Batch> batches = read_by_us(source, true);
    batches[1] = slice(batches[1], dropped_rows, batches[1].rows - dropped_rows);
    for (const Batch& batch : batches) writer.write(batch);
    writer.finish();
    const std::string bytes = read_range(*file, 0, file->size());
    expect_same_columns(schema, read_by_library(bytes), concatenate(batches));
    return bytes;
  };
  EXPECT_TRUE(rewritten({}, 0) == source);
  EXPECT_FALSE(rewritten({}, 1) == source);
  EXPECT_TRUE(rewritten({.codec_level = 1}, 0) == written_by_us(schema, rows, {.codec_level = 1}));
}

TEST(ParquetLevels, ASlotThatContinuesAListWithoutElementsIsRefused) {
  const LevelInfo list{1, 2, 1, 0};
  EXPECT_EQ(list_outline_of({3, {3, 2, 1}, {0, 1, 0}}, list).length, 2);
  EXPECT_THROW(list_outline_of({2, {3, 1}, {0, 1}}, list), Error);
  EXPECT_THROW(list_outline_of({2, {1, 3}, {0, 1}}, list), Error);
}

TEST(ParquetDifferential, ThePageIndexAndTheBloomFilterCoverEveryValue) {
  const Schema schema = schema_of("s string");
  for (int seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    const Batch rows = random.batch(schema);
    ParquetSettings settings = random_settings(random);
    settings.columns_by_field_id[1].has_bloom_filter = true;
    const auto reader = library_reader(written_by_us(schema, rows, settings));
    const auto filter = reader->parquet_reader()->GetBloomFilterReader().RowGroup(0)->GetColumnBloomFilter(0);
    const auto indexes = reader->parquet_reader()->GetPageIndexReader()->RowGroup(0);
    const auto bounds = indexes->GetColumnIndex(0);
    const auto pages = indexes->GetOffsetIndex(0)->page_locations();
    for (std::size_t page = 0; page < pages.size(); ++page) {
      const std::int64_t end = page + 1 < pages.size() ? pages[page + 1].first_row_index : rows.rows;
      const ArrayPtr values =
          rows.columns[0]->Slice(pages[page].first_row_index, end - pages[page].first_row_index);
      EXPECT_LE(values->length(), settings.page_rows);
      EXPECT_EQ(bounds->null_counts()[page], values->null_count());
      const Extent extent = extent_of(*values);
      ASSERT_EQ(bounds->null_pages()[page], is_null(extent.least));
      if (is_null(extent.least)) continue;
      EXPECT_EQ(
          std::pair(Value(bounds->encoded_min_values()[page]), Value(bounds->encoded_max_values()[page])),
          std::pair(extent.least, extent.greatest));
      EXPECT_TRUE(filter->FindHash(filter->Hash(std::string_view(std::get<std::string>(extent.greatest)))));
    }
  }
}

}  // namespace
}  // namespace icekeel::rows
