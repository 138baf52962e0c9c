#include <rapidcheck.h>
#include <zlib.h>

#include "base/text.h"
#include "format/avro/reader.h"
#include "support/assertions.h"
#include "support/avro_bytes.h"

namespace icekeel::inline format {
namespace {

using avro::Shape;

const std::vector<avro::Wanted> just_n = {{7, {"n"}, Shape::integer, 0, true}};

/// A record of a field of `type`, which is skipped, and then `n`.
std::string schema_after(std::string_view type) {
  return fmt::format(
      R"({{"type":"record","name":"r","fields":[{{"name":"x","type":{}}},{{"name":"n","type":"long"}}]}})",
      type);
}

std::vector<std::int64_t> read_n(const std::string& file) {
  std::vector<std::int64_t> numbers;
  // All the tests share one projection, so that each starts with a program cached for another schema.
  static avro::Projection projection(just_n);
  for (avro::Reader reader(file, projection, 1); reader.next();) numbers.push_back(reader[0].integer);
  return numbers;
}

std::int64_t n_after(std::string_view type, const std::string& encoded) {
  return read_n(avro_header(schema_after(type)) + avro_block(1, encoded + avro_long(42))).at(0);
}

TEST(AvroCursor, ReadsAndSkipsAnyLongs) {
  EXPECT_TRUE(rc::check([](const std::vector<std::int64_t>& numbers, std::int64_t last) {
    std::string bytes;
    for (const std::int64_t number : numbers) bytes += avro_long(number >> (number & 63));
    bytes += avro_long(last);
    avro::Cursor cursor(bytes);
    cursor.skip_longs(numbers.size());
    RC_ASSERT(cursor.read_long() == last);
    RC_ASSERT(cursor.remaining() == 0U);
  }));
}

TEST(AvroProgram, SkipsEveryKindOfValue) {
  EXPECT_EQ(n_after(R"("null")", ""), 42);
  EXPECT_EQ(n_after(R"({"type":{"type":"double"}})", "12345678"), 42);
  EXPECT_EQ(n_after(R"({"type":"fixed","name":"f","size":3})", "abc"), 42);
  EXPECT_EQ(n_after(R"({"type":"enum","name":"e","symbols":["A","B"]})", avro_long(1)), 42);
  EXPECT_EQ(n_after(R"(["string","null"])", avro_long(0) + avro_text("text")), 42);
  EXPECT_EQ(
      n_after(R"({"type":"map","values":"boolean"})", avro_long(1) + avro_text("k") + "\x01" + avro_long(0)),
      42);
}

TEST(AvroProgram, AReaderKeepsItsProgramWhileAnotherSchemaIsRead) {
  const std::string after_long =
      avro_header(schema_after(R"("long")")) + avro_block(1, avro_long(3) + avro_long(4));
  const std::string after_null = avro_header(schema_after(R"("null")")) + avro_block(1, avro_long(5));
  avro::Projection projection(just_n);
  avro::Reader first(after_long, projection, 1);
  avro::Reader second(after_null, projection, 1);
  ASSERT_TRUE(first.next() && second.next());
  EXPECT_EQ(first[0].integer, 4);
  EXPECT_EQ(second[0].integer, 5);
}

TEST(AvroProgram, FollowsArraysOfSeveralBlocksWithAndWithoutSizes) {
  const std::string items =
      avro_long(1) + avro_long(300) + avro_long(-2) + avro_text(avro_long(5) + avro_long(6)) + avro_long(0);
  const std::string file =
      avro_header(schema_after(R"({"type":"array","items":"int"})")) + avro_block(1, items + avro_long(42));
  avro::Projection list({{1, {"x"}, Shape::list, 0, true, {{2, {"item"}, Shape::integer, 0}}}});
  avro::Reader reader(file, list, 1);
  ASSERT_TRUE(reader.next());
  std::vector<std::int64_t> read;
  avro::for_each_item(reader[0], [&](const avro::ItemCells& item) { read.push_back(item[0].integer); });
  EXPECT_EQ(read, (std::vector<std::int64_t>{300, 5, 6}));
  EXPECT_EQ(read_n(file), std::vector<std::int64_t>{42});
}

TEST(AvroProgram, PrefersAFieldIdToAName) {
  const std::string schema = R"({"type":"record","name":"r","fields":[{"name":"n","type":"long","field-id":8},
                                 {"name":"renamed","type":["null","int"],"field-id":7}]})";
  EXPECT_EQ(read_n(avro_header(schema) + avro_block(1, avro_long(1) + avro_long(1) + avro_long(2))),
            std::vector<std::int64_t>{2});
}

TEST(AvroProgram, ResolvesNamedTypesThroughNamespaces) {
  const std::string pair = R"({"type":"record","name":"p","namespace":"a.b","fields":[
      {"name":"one","type":{"type":"fixed","name":"f","size":2}},{"name":"two","type":"f"},{"name":"three","type":"a.b.f"}]})";
  EXPECT_EQ(n_after(pair, "aabbcc"), 42);
}

TEST(AvroProgram, DoesNotLoopOverItemsOfNoBytes) {
  EXPECT_EQ(n_after(R"({"type":"array","items":"null"})", avro_long(std::int64_t{1} << 62) + avro_long(0)),
            42);
}

TEST(AvroSchema, RefusesRecursionAndExplosiveReuse) {
  EXPECT_TRUE(fails_with("recursive", [] { n_after(R"(["null","r"])", ""); }));
  std::string type = R"({"type":"fixed","name":"t0","size":1})";
  for (int level = 1; level < 40; ++level) {
    type = fmt::format(
        R"({{"type":"record","name":"t{}","fields":[{{"name":"a","type":{}}},{{"name":"b","type":"t{}"}}]}})",
        level, type, level - 1);
  }
  EXPECT_TRUE(fails_with("over 200000 types", [&] { n_after(type, ""); }));
}

TEST(AvroSchema, EscapesNamesAsJavaDoes) {
  EXPECT_EQ(avro::escape_name("a.b c"), "a_x2Eb_x20c");
  EXPECT_EQ(avro::escape_name("1st"), "_1st");
}

TEST(AvroContainer, RefusesEveryTruncationButOneBetweenBlocks) {
  const std::string header = avro_header(schema_after(R"("string")"));
  const std::string file = header + avro_block(1, avro_text("abc") + avro_long(42));
  for (std::size_t length = 0; length < file.size(); ++length) {
    if (length != header.size()) {
      EXPECT_THROW(read_n(file.substr(0, length)), Error) << length;
    }
  }
}

TEST(AvroContainer, RefusesForgedLengthsAndCounts) {
  const std::string header = avro_header(schema_after(R"("string")"));
  const std::string record = avro_text("abc") + avro_long(42);
  EXPECT_TRUE(fails_with("claims a length",
                         [&] { read_n(header + avro_long(1) + avro_long(std::int64_t{1} << 62) + record); }));
  EXPECT_TRUE(fails_with("claims 1000000 records", [&] { read_n(header + avro_block(1'000'000, record)); }));
  EXPECT_TRUE(fails_with("beyond its last record", [&] { read_n(header + avro_block(1, record + record)); }));
  EXPECT_TRUE(fails_with("past the end", [&] { read_n(header + avro_block(1, avro_long(-5) + record)); }));
}

TEST(AvroContainer, NamesACodecThatItLacks) {
  EXPECT_TRUE(
      fails_with("'xz' is not supported", [] { read_n(avro_header(schema_after(R"("null")"), "xz")); }));
}

TEST(Inflater, GrowsToFitButNotPastItsLimit) {
  const std::string plain(3'000'000, 'x');
  std::string packed(compressBound(plain.size()), '\0');
  uLongf length = packed.size();
  ASSERT_EQ(compress(reinterpret_cast<Bytef*>(packed.data()), &length,
                     reinterpret_cast<const Bytef*>(plain.data()), plain.size()),
            Z_OK);
  // As Python writes it: no zlib header, but part of the trailer.
  const std::string block = packed.substr(2, length - 3);
  Inflater inflater;
  EXPECT_EQ(inflater.inflate(Codec::deflate, block, plain.size()), plain);
  EXPECT_TRUE(
      fails_with("decompression bomb", [&] { inflater.inflate(Codec::deflate, block, plain.size() - 1); }));
}

}  // namespace
}  // namespace icekeel::inline format
