#include "format/values/transform.h"

#include "base/text.h"
#include "support/assertions.h"

namespace icekeel::inline format {
namespace {

Value applied(std::string_view transform, std::string_view type, const Value& value) {
  return apply_transform(parse_transform(transform), parse_primitive_type(type), value);
}

std::string period_of(std::string_view transform, std::int64_t micros) {
  const Transform parsed = parse_transform(transform);
  return to_string(parsed, result_type(parsed, {.kind = TypeKind::timestamp}),
                   applied(transform, "timestamp", micros));
}

Value whole(std::int64_t number) {
  return number;
}

TEST(Bucket, GivesTheHashesOfTheSpec) {
  const auto expect_hash = [](std::string_view type, const Value& value, std::int32_t hash) {
    EXPECT_TRUE(applied("bucket[2147483647]", type, value) == whole(hash & 0x7fffffff)) << type;
  };
  expect_hash("int", whole(34), 2017239379);
  expect_hash("decimal(9,2)", Int128{1420}, -500754589);
  expect_hash("date", whole(17486), -653330422);
  expect_hash("time", whole(81'068'000'000), -662762989);
  expect_hash("timestamp", whole(1'510'871'468'000'001), -1207196810);
  expect_hash("timestamptz_ns", whole(1'510'871'468'000'001'001), -1207196810);
  expect_hash("string", std::string("iceberg"), 1210000089);
  expect_hash("uuid", *parse_uuid("f79c3e09-677c-4bbd-a479-3f349cb785e7"), 1488055340);
  expect_hash("binary", *parse_hex("00010203"), -188683207);
}

TEST(Truncate, RoundsDownAndCutsAtCodePoints) {
  EXPECT_TRUE(applied("truncate[10]", "int", whole(-1)) == whole(-10));
  EXPECT_TRUE(applied("truncate[50]", "decimal(9,2)", Int128{1065}) == Value(Int128{1050}));
  EXPECT_EQ(std::get<std::string>(applied("truncate[2]", "string", std::string("東京都"))), "東京");
  EXPECT_EQ(std::get<std::string>(applied("truncate[2]", "binary", std::string("東"))).size(), 2);
}

TEST(Periods, RoundDownBefore1970) {
  EXPECT_EQ(period_of("year", -1), "1969");
  EXPECT_EQ(period_of("month", -1), "1969-12");
  EXPECT_EQ(period_of("day", -1), "1969-12-31");
  EXPECT_EQ(period_of("hour", -1), "1969-12-31-23");
  EXPECT_TRUE(applied("month", "date", whole(17486)) == whole(574));
}

TEST(Transforms, ThatAreUnknownKeepTheirNameAndRefuseToRun) {
  for (const char* name : {"zorder", "bucket[0]", "bucket", "day[2]"}) {
    EXPECT_EQ(parse_transform(name).kind, TransformKind::unknown);
    EXPECT_EQ(to_string(parse_transform(name)), name);
    EXPECT_TRUE(fails_with("cannot apply", [&] { applied(name, "int", whole(1)); }));
  }
}

}  // namespace
}  // namespace icekeel::inline format
