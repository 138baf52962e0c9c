#include <arrow/array/array_base.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gtest/gtest.h>
#include <parquet/arrow/reader.h>
#include <parquet/statistics.h>
#include <rapidcheck/gtest.h>

#include "base/bytes.h"
#include "base/text.h"
#include "edit/create.h"
#include "format/deletes/deletion_vector.h"
#include "format/values/transform_sources.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/copy/parquet_source.h"
#include "rows/scratch_file.h"
#include "rows/values.h"
#include "rows/write/column_metrics.h"
#include "rows/write/data_writer.h"
#include "rows/write/delete_writers.h"
#include "rows/write/encode/parquet_writer.h"
#include "support/assertions.h"
#include "support/memory_store.h"

namespace icekeel::rows {
namespace {

/// A table in memory, whose files are read back by Arrow's reader rather than ours.
struct InMemoryTable {
  explicit InMemoryTable(std::string_view columns, std::string_view partitioning = {},
                         Properties properties = {}, int version = 3) {
    edit::TableDefinition definition{.columns = edit::parse_columns(columns), .format_version = version};
    if (!partitioning.empty()) definition.partitioning = edit::parse_partition_terms(partitioning);
    const NewTable made = edit::define_table({{"db"}, "t"}, definition);
    table.store = store;
    table.metadata = {.format_version = version,
                      .location = "/t",
                      .schemas = {made.schema},
                      .specs = {made.spec},
                      .properties = std::move(properties)};
    bind_specs(table.metadata.specs, table.metadata);
    files.emplace(table);
  }

  const Schema& schema() const { return table.metadata.current_schema(); }

  /// A JSON list for each column.
  Batch batch(const std::vector<std::string>& columns) const {
    Batch made;
    for (std::size_t i = 0; i < columns.size(); ++i)
      made.columns.push_back(
          checked(arrow::json::ArrayFromJSONString(arrow_type(schema().fields[i].type), columns[i])));
    made.rows = made.columns.front()->length();
    return made;
  }

  std::vector<table::PlacedFile> write(const std::vector<Batch>& batches,
                                       const DataWriterOptions& options = {}) {
    DataWriter writer(table, *files, schema(), options);
    for (const Batch& rows : batches) writer.write(rows);
    return writer.finish();
  }

  std::unique_ptr<parquet::arrow::FileReader> open(const table::PlacedFile& placed) const {
    const auto bytes = arrow::Buffer::FromString(store->files.at(placed.file.path));
    return checked(parquet::arrow::OpenFile(std::make_shared<arrow::io::BufferReader>(bytes),
                                            arrow::default_memory_pool()));
  }

  ArrayPtr column(const table::PlacedFile& placed, int index) const {
    return checked(checked(open(placed)->ReadTable())->CombineChunks())->column(index)->chunk(0);
  }

  std::shared_ptr<MemoryStore> store = std::make_shared<MemoryStore>();
  table::Table table;
  std::optional<table::NewFiles> files;
};

template <typename Statistic>
std::optional<Statistic> statistic(const std::optional<ByColumn<Statistic>>& statistics, int field_id) {
  const Statistic* found = find_statistic(statistics, field_id);
  return found ? std::optional(*found) : std::nullopt;
}

Batch numbers(std::int64_t first, std::int64_t count) {
  std::vector<Value> values;
  for (std::int64_t i = 0; i < count; ++i) values.emplace_back(first + i);
  return {{array_of({.kind = TypeKind::int64}, values)}, count};
}

TEST(WrittenBounds, AreCutOnCodePointsAndRoundedUp) {
  EXPECT_EQ(lower_text_bound("東京都", 2), "東京");
  EXPECT_EQ(upper_text_bound("東京都", 2), "東亭");
  EXPECT_EQ(upper_text_bound("東京", 2), "東京");
  EXPECT_EQ(upper_text_bound("a\ud7ffz", 2), "a\ue000");
  EXPECT_EQ(upper_text_bound("a\U0010ffffz", 2), "b");
  EXPECT_EQ(upper_text_bound("\U0010ffff\U0010ffffz", 2), std::nullopt);
  EXPECT_EQ(lower_text_bound("a\xff", 2), std::nullopt);
  EXPECT_EQ(upper_bytes_bound("a\xff\x01", 2), "b");
  EXPECT_EQ(upper_bytes_bound("\xff\xff\x01", 2), std::nullopt);
}

RC_GTEST_PROP(WrittenBounds, EncloseAnyString, ()) {
  const std::vector<char32_t> edges = {0, 'a', 0x7f, 0x7ff, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff};
  std::string text;
  for (const char32_t point : *rc::gen::container<std::vector<char32_t>>(rc::gen::elementOf(edges)))
    text += to_utf8(point);
  const auto length = *rc::gen::inRange<std::size_t>(1, 6);
  RC_ASSERT(lower_text_bound(text, length).value() <= text);
  const auto upper = upper_text_bound(text, length);
  if (!upper) return;  // RC_ASSERT evaluates both sides of an ||.
  RC_ASSERT(*upper >= text && is_utf8(*upper));
  RC_ASSERT(truncate_bytes({.kind = TypeKind::string}, *upper, length) == *upper);
}

TEST(WrittenBounds, ObeyTheMetricsModes) {
  InMemoryTable bench("a string, b string, c string, d string, e array<int>", "",
                      {{"write.metadata.metrics.max-inferred-column-defaults", "1"},
                       {"write.metadata.metrics.column.b", "full"},
                       {"write.metadata.metrics.column.c", "counts"},
                       {"write.metadata.metrics.column.e.element", "full"}});
  const std::string text = R"(["0123456789abcdefgh", null])";
  const FileDetails details =
      bench.write({bench.batch({text, text, text, text, "[[1], []]"})})[0].file.details;
  EXPECT_EQ(details.upper_bounds,
            (ByColumn<std::string>{{1, "0123456789abcdeg"}, {2, "0123456789abcdefgh"}}));
  EXPECT_EQ(details.null_value_counts, (ByColumn<std::int64_t>{{1, 1}, {2, 1}, {3, 1}}));
  EXPECT_GT(statistic(details.column_sizes, 6), 0);
}

TEST(WrittenBounds, LeaveOutNanAndTellTheZerosApart) {
  InMemoryTable bench("a double, b float, c double");
  const FileDetails details = bench
                                  .write({bench.batch({"[0.0, NaN, -0.0, 0.0]", "[NaN, null, NaN, NaN]",
                                                       "[-0.0, -0.0, null, -0.0]"})})[0]
                                  .file.details;
  EXPECT_TRUE(std::signbit(load<double>(*statistic(details.lower_bounds, 1))));
  EXPECT_EQ(statistic(details.upper_bounds, 1), std::string(8, '\0'));
  EXPECT_EQ(statistic(details.lower_bounds, 2), std::nullopt);
  EXPECT_TRUE(std::signbit(load<double>(*statistic(details.upper_bounds, 3))));
  EXPECT_EQ(details.nan_value_counts, (ByColumn<std::int64_t>{{1, 1}, {2, 3}, {3, 0}}));
}

TEST(WrittenBounds, AreLeftOutOfJustTheChunksThatHoldNan) {
  InMemoryTable bench("a double, b double");
  TableFile file(*bench.files, FileContent::data, {}, {}, bench.schema(), {.page_rows = 1});
  file.write(bench.batch({"[1.0, NaN]", "[1.0, 2.0]"}));
  file.write(bench.batch({"[3.0]", "[3.0]"}));
  file.end_row_group();
  file.write(bench.batch({"[4.0]", "[4.0]"}));
  const auto footer = bench.open(file.finish())->parquet_reader()->metadata();
  for (const auto& [group, column] : {std::pair{0, 0}, {0, 1}, {1, 0}}) {
    const auto chunk = footer->RowGroup(group)->ColumnChunk(column);
    EXPECT_EQ(chunk->statistics()->HasMinMax(), group + column > 0);
    EXPECT_EQ(chunk->GetColumnIndexLocation().has_value(), group + column > 0);
  }
}

TEST(WrittenFiles, KeepNullsAndEmptiesAtEveryDepthOfASlice) {
  InMemoryTable bench(
      "a array<array<int>>, b map<string, struct<x: array<string>>>, c struct<d: decimal(30, 2)>");
  const Batch rows = slice(
      bench.batch(
          {"[[[9]], null, [], [null, [], [1, null]], [[2], [3]]]",
           R"([[["z", null]], [], null, [["k", null], ["l", {"x": null}]], [["m", {"x": ["p", null]}]]])",
           R"([{"d": "99.00"}, null, {"d": null}, {"d": "-1.25"}, {"d": "3.00"}])"}),
      1, 4);
  const table::PlacedFile placed = bench.write({rows})[0];
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(bench.column(placed, i)->Equals(rows.columns[i])) << i;
  const int d = bench.schema().fields[2].type.fields[0].id;
  EXPECT_EQ(statistic(placed.file.details.null_value_counts, d), 2);
  EXPECT_EQ(statistic(placed.file.details.upper_bounds, d), encode_decimal(300));
}

TEST(WrittenFiles, HaveTheSchemaThatJavaWrites) {
  InMemoryTable bench(
      "`a b` decimal(9, 2) not null, u unknown, v variant, l array<uuid>, g geometry, n timestamp_ns");
  Batch rows = bench.batch({R"(["1.00"])"});
  for (std::size_t i = 1; i < bench.schema().fields.size(); ++i)
    rows.columns.push_back(repeated(bench.schema().fields[i].type, {}, 1));
  const std::string schema =
      bench.open(bench.write({rows})[0])->parquet_reader()->metadata()->schema()->ToString();
  for (const char* part :
       {"required int32 field_id=1 a_x20b (Decimal(precision=9, scale=2))", "field_id=3 v (Variant",
        "required binary field_id=-1 metadata", "repeated group field_id=-1 list",
        "field_id=7 element (UUID)", "field_id=5 g (Geometry", "timeUnit=nanoseconds"})
    EXPECT_TRUE(schema.contains(part)) << part << " is not in " << schema;
  EXPECT_FALSE(schema.contains("field_id=2 "));
}

TEST(WrittenFiles, RefuseWhatTheSchemaForbids) {
  InMemoryTable bench("s struct<n: int not null>");
  EXPECT_EQ(bench.write({bench.batch({"[null]"})}).size(), 1);
  EXPECT_TRUE(
      fails_with("column 's': column 'n': it is required", [&] { bench.write({bench.batch({"[{}]"})}); }));
  EXPECT_TRUE(fails_with("column 's' needs", [&] { bench.write({numbers(0, 1)}); }));
  InMemoryTable money("d decimal(4, 2)");
  const Batch wide{{repeated(money.schema().fields[0].type, Int128{10'000}, 1)}, 1};
  EXPECT_TRUE(fails_with("100.00 is no decimal", [&] { money.write({wide}); }));
}

TEST(WrittenFiles, HaveADictionaryOnlyWhereValuesRepeat) {
  InMemoryTable bench("n bigint");
  const auto has_dictionary = [&](const Batch& batch) {
    const auto file = std::make_shared<ScratchFile>();
    ParquetWriter writer(output_to(file), bench.schema());
    writer.write(batch);
    const std::int64_t start = writer.finish().details.split_offsets->at(0);
    return start < ParquetSource(file).footer().RowGroup(0)->ColumnChunk(0)->data_page_offset();
  };
  EXPECT_FALSE(has_dictionary(numbers(0, 2000)));
  EXPECT_TRUE(has_dictionary(concatenate(std::vector{numbers(0, 1000), numbers(0, 1000)})));
}

TEST(WrittenFiles, ObeyTheParquetProperties) {
  InMemoryTable bench("n bigint", "",
                      {{"write.parquet.compression-codec", "gzip"},
                       {"write.parquet.row-group-size-bytes", "20000"},
                       {"write.parquet.bloom-filter-enabled.column.n", "true"}});
  const table::PlacedFile placed = bench.write({numbers(0, 20'000)})[0];
  const auto footer = bench.open(placed)->parquet_reader()->metadata();
  ASSERT_GT(footer->num_row_groups(), 3);
  const auto chunk = footer->RowGroup(1)->ColumnChunk(0);
  EXPECT_EQ(chunk->compression(), arrow::Compression::GZIP);
  EXPECT_TRUE(chunk->bloom_filter_offset() && chunk->GetColumnIndexLocation());
  EXPECT_EQ(placed.file.details.split_offsets->at(1), chunk->data_page_offset());
  EXPECT_EQ(placed.file.size_bytes, bench.store->files.at(placed.file.path).size());
  InMemoryTable wrong("n bigint", "", {{"write.parquet.page-size-bytes", "big"}});
  EXPECT_TRUE(fails_with("write.parquet.page-size-bytes is 'big'", [&] { wrong.write({}); }));
}

TEST(Partitioning, RoundsDownAndReachesIntoStructs) {
  InMemoryTable bench("t timestamp, s struct<n: int, c: string>",
                      "days(t), truncate(10, s.n), truncate(1, s.c), bucket(16, s.c)");
  std::vector<std::string> labels;
  for (const table::PlacedFile& placed :
       bench.write({bench.batch({"[-1, 0]", R"([{"n": -1, "c": "iceberg"}, null])"})}))
    labels.push_back(partition_label(bench.table.metadata.default_spec(), placed.file.partition));
  std::ranges::sort(labels);
  EXPECT_EQ(labels,
            (std::vector<std::string>{"t_day=1969-12-31/s.n_trunc=-10/s.c_trunc=i/s.c_bucket=9",
                                      "t_day=1970-01-01/s.n_trunc=null/s.c_trunc=null/s.c_bucket=null"}));
}

TEST(Partitioning, RefusesAnUnknownTransformBeforeWriting) {
  InMemoryTable bench("n bigint", "n");
  bench.table.metadata.specs[0].fields[0].transform = parse_transform("zorder");
  EXPECT_TRUE(fails_with("zorder", [&] { bench.write({numbers(0, 1)}); }));
  EXPECT_TRUE(bench.store->files.empty());
}

TEST(Partitioning, MakesOneFileForEachOfManySmallPartitions) {
  InMemoryTable bench("n bigint", "bucket(50, n)");
  EXPECT_EQ(bench.write({numbers(0, 2000), numbers(2000, 2000)}, {.open_files = 2}).size(), 50);
}

TEST(Partitioning, RollsAtTheTargetSize) {
  InMemoryTable bench(
      "n bigint", "",
      {{"write.target-file-size-bytes", "200000"}, {"write.parquet.compression-codec", "none"}});
  const auto files = bench.write({numbers(0, 100'000)});
  ASSERT_GT(files.size(), 3);
  for (std::size_t i = 0; i + 1 < files.size(); ++i)
    EXPECT_NEAR(static_cast<double>(files[i].file.size_bytes), 200'000, 20'000);
}

RC_GTEST_PROP(Partitioning, LosesNoRowUnderAnyLimits, ()) {
  InMemoryTable bench("n bigint", "bucket(3, n)");
  std::vector<Batch> batches;
  std::int64_t total = 0;
  for (const int count : *rc::gen::container<std::vector<int>>(4, rc::gen::inRange(0, 9000)))
    batches.push_back(numbers(std::exchange(total, total + count), count));
  const DataWriterOptions limits{.target_file_bytes = *rc::gen::inRange(4000, 90'000),
                                 .memory_bytes = *rc::gen::inRange(0, 200'000),
                                 .open_files = *rc::gen::inRange<std::size_t>(1, 4)};
  std::vector<int> seen(total);
  for (const table::PlacedFile& placed : bench.write(batches, limits)) {
    const ArrayPtr column = bench.column(placed, 0);
    RC_ASSERT(column->length() == placed.file.record_count);
    for (std::int64_t row = 0; row < column->length(); ++row) {
      const Value value = value_at(*column, row);
      ++seen.at(std::get<std::int64_t>(value));
      if (apply_transform({TransformKind::bucket, 3}, {TypeKind::int64}, value) !=
          decode_key(placed.file.partition)[0])
        RC_FAIL("a row is in the wrong partition");
    }
  }
  RC_ASSERT(std::ranges::count(seen, 1) == total);
}

TEST(WrittenDeletes, ByPositionAreSortedAndNameTheirOnlyTarget) {
  InMemoryTable bench("n bigint", "", {}, 2);
  const std::string path = "/t/data/a-name-longer-than-sixteen.parquet";
  PositionsByPath deletes;
  for (const int position : {7, 3}) deletes[path].add(position);
  const auto write = [&] { return write_position_deletes(bench.table, *bench.files, {}, {}, deletes); };
  const ContentFile one = write().file;
  EXPECT_EQ(one.referenced_data_file, path);
  EXPECT_EQ(statistic(one.details.upper_bounds, delete_file_path_id), path);

  deletes["/t/data/A.parquet"].add(9);
  const table::PlacedFile two = write();
  EXPECT_EQ(two.file.delete_target(), std::nullopt);
  EXPECT_TRUE(bench.column(two, 1)->Equals(bench.batch({"[9, 3, 7]"}).columns[0]));
  bench.table.metadata.format_version = 3;
  EXPECT_TRUE(fails_with("takes no new position delete files", write));
}

TEST(WrittenDeletes, ByEqualityNameTheirKeysAndRefuseFloats) {
  InMemoryTable bench("n bigint, x double");
  const std::vector<Batch> keys = {numbers(5, 2)};
  const auto write = [&](const Field& key) {
    return write_equality_deletes(bench.table, *bench.files, {}, {}, {.fields = {key}}, keys);
  };
  EXPECT_EQ(write(bench.schema().fields[0]).file.details.equality_ids, std::vector{1});
  EXPECT_TRUE(fails_with("cannot be the key", [&] { write(bench.schema().fields[1]); }));
}

TEST(WrittenDeletes, AsVectorsHaveTheBytesOfThePuffinSpec) {
  InMemoryTable bench("n bigint");
  std::vector<DeletedRows> deletes(2);
  deletes[0].data_file = "a";
  deletes[0].positions.add(std::int64_t{1} << 40);
  deletes[1].data_file = "b";
  deletes[1].positions.add(5);
  const auto vectors = write_deletion_vectors(bench.table, *bench.files, deletes);
  const std::string& puffin = bench.store->files.at(vectors[1].file.path);
  const auto blob = [&](int i) {
    return puffin.substr(*vectors[i].file.content_offset, *vectors[i].file.content_size_bytes);
  };
  // The length, the magic bytes, one bitmap of key 0 with one array container that holds 5, and the CRC-32.
  EXPECT_EQ(base::to_hex(blob(1)),
            "00000022d1d33964"
            "010000000000000000000000"
            "3a3000000100000000000000100000000500"
            "8ad140f0");
  EXPECT_EQ(decode_deletion_vector(blob(0)).between(0, std::int64_t{1} << 41),
            std::vector{std::int64_t{1} << 40});
  EXPECT_EQ(vectors[0].file.size_bytes, puffin.size());
  EXPECT_TRUE(puffin.starts_with("PFA1") && puffin.ends_with(std::string(4, '\0') + "PFA1"));
}

}  // namespace
}  // namespace icekeel::rows
