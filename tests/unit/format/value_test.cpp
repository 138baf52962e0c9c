#include "format/values/value.h"

#include <rapidcheck.h>

#include <cmath>

#include "base/bytes.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/partition.h"
#include "format/values/variant.h"
#include "support/assertions.h"

namespace icekeel::inline format {
namespace {

std::string shown(std::string_view type, std::string_view hex) {
  return to_text(bound_to_json(parse_primitive_type(type), parse_hex(hex).value()));
}

PartitionKey key_of(const Value& value) {
  PartitionKey key;
  append_to_key(key, value);
  return key;
}

TEST(Types, RoundTripThroughTheirNames) {
  for (const char* name : {"unknown", "long", "decimal(38, 10)", "timestamptz_ns", "fixed[16]", "variant",
                           "geometry", "geometry(srid:4326)", "geography(srid:4326, karney)"}) {
    EXPECT_EQ(to_string(parse_primitive_type(name)), name);
  }
  EXPECT_EQ(to_string(parse_primitive_type("decimal( 9 ,2 )")), "decimal(9, 2)");
  for (const char* name :
       {"varchar", "decimal(39,0)", "decimal(9)", "decimal(", "fixed[-1]", "int(3)", "struct"}) {
    EXPECT_THROW(parse_primitive_type(name), Error) << name;
  }
}

TEST(Bounds, ReadAsPeopleWriteThem) {
  EXPECT_EQ(shown("date", "4e440000"), R"("2017-11-16")");
  EXPECT_EQ(shown("time", "008307e012000000"), R"("22:31:08")");
  EXPECT_EQ(shown("timestamptz", "00c3262d215e0500"), R"("2017-11-16T22:31:08+00:00")");
  EXPECT_EQ(shown("decimal(9,2)", "058c"), R"("14.20")");
  EXPECT_EQ(shown("decimal(9,3)", "ff"), R"("-0.001")");
  EXPECT_EQ(shown("float", "cdcccc3d"), "0.1");
  EXPECT_EQ(shown("double", "000000000000f0ff"), R"("-Infinity")");
  EXPECT_EQ(shown("uuid", "f79c3e09677c4bbda4793f349cb785e7"), R"("f79c3e09-677c-4bbd-a479-3f349cb785e7")");
  EXPECT_EQ(shown("geometry", "000000000000f03f0000000000000040"), R"-("POINT (1 2)")-");
  EXPECT_EQ(shown("geography", "000000000000f03f0000000000000040000000000000f87f0000000000001040"),
            R"-("POINT M (1 2 4)")-");
}

TEST(Bounds, FromBeforeAPromotionAreKnownByTheirLength) {
  EXPECT_EQ(shown("long", "feffffff"), "-2");
  EXPECT_EQ(shown("double", "0000c03f"), "1.5");
  EXPECT_EQ(shown("timestamp_ns", "4e440000"), R"("2017-11-16T00:00:00")");
}

TEST(Bounds, ThatFitNoValueAreShownAsBytes) {
  EXPECT_EQ(shown("int", "010203"), R"("0x010203")");
  EXPECT_EQ(shown("timestamp_ns", "ffffff7f"), R"("0xffffff7f")");
  EXPECT_EQ(shown("variant", "07"), R"("0x07")");
}

TEST(Variants, DecodeObjectsArraysAndPrimitives) {
  // The keys a and b; then {"a": 7, "b": ["hi", true, 1.25 as a decimal]}.
  EXPECT_EQ(shown("variant",
                  "01020001026162"
                  "02020001000212"
                  "0c07"
                  "03030003040a"
                  "096869"
                  "04"
                  "20027d000000"),
            R"({"a":7,"b":["hi",true,"1.25"]})");
}

TEST(Variants, ThatShareOffsetsCannotExplode) {
  std::string value(1, '\0');
  for (int level = 0; level < 30; ++level)
    value.insert(0, *parse_hex("020200000000") + static_cast<char>(value.size()));
  EXPECT_TRUE(fails_with("expands", [&] { variant_to_json(*parse_hex("0101000161"), value); }));
}

TEST(Decimals, TakeTheFewestBytes) {
  EXPECT_EQ(to_hex(encode_decimal(128)), "0080");
  EXPECT_EQ(to_hex(encode_decimal(-128)), "80");
  EXPECT_TRUE(rc::check([](std::int64_t high, std::int64_t low) {
    const Int128 unscaled = Int128{high} * low;
    RC_ASSERT(decode_value({.kind = TypeKind::decimal}, encode_decimal(unscaled)) ==
              std::optional<Value>(unscaled));
  }));
}

TEST(PartitionKeys, AreEqualExactlyWhenTheSpecSaysSo) {
  EXPECT_EQ(key_of(std::nan("1")), key_of(-std::nan("2")));
  EXPECT_NE(key_of(0.0), key_of(-0.0));
  EXPECT_NE(key_of(Value{}), key_of(std::string("null")));
  EXPECT_NE(key_of(std::string("ab")) + key_of(std::string("c")),
            key_of(std::string("a")) + key_of(std::string("bc")));
}

TEST(PartitionKeys, SortByValue) {
  EXPECT_TRUE(rc::check([](std::int64_t a, std::int64_t b) {
    RC_ASSERT(std::is_lt(compare_keys(key_of(a), key_of(b))) == (a < b));
  }));
  EXPECT_TRUE(std::is_lt(compare_keys(key_of(Value{}), key_of(std::int64_t{-1}))));
}

}  // namespace
}  // namespace icekeel::inline format
