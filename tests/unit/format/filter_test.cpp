#include <gtest/gtest.h>

#include "format/filter/parser.h"
#include "format/filter/pruning.h"
#include "support/assertions.h"

namespace icekeel::inline format {
namespace {

const Schema schema{.fields = {{1, "id", {.kind = TypeKind::int32}},
                               {2, "ratio", {.kind = TypeKind::float64}},
                               {3, "name", {.kind = TypeKind::string}},
                               {4, "day", {.kind = TypeKind::date}}}};

bool might(std::string_view where, const ValueRange& range) {
  return might_match(parse_filter(where, schema), [&](const Predicate&) { return range; });
}

PartitionSpec spec_by(std::string_view transform, const Field& source) {
  PartitionField field{1000, "p", parse_transform(transform), {source.id}, {source.name}, source.type};
  field.type = result_type(field.transform, source.type);
  field.source_dropped = false;
  return {.fields = {field}};
}

PartitionKey partition_with(const Value& value) {
  PartitionKey key;
  append_to_key(key, value);
  return key;
}

TEST(Filter, MissingStatisticsPruneNothing) {
  for (const char* where :
       {"id = 1", "id IS NULL", "id IS NOT NULL", "id <> 1", "name LIKE 'a%'", "ratio < 0"}) {
    EXPECT_TRUE(might(where, {})) << where;
  }
}

TEST(Filter, NanLiesAboveTheUpperBound) {
  EXPECT_TRUE(might("ratio > 5", {.lower = 0.0, .upper = 1.0}));
  EXPECT_FALSE(might("ratio > 5", {.may_have_nan = false, .lower = 0.0, .upper = 1.0}));
  EXPECT_FALSE(might("ratio < 0", {.lower = -0.0, .upper = 1.0}));
}

TEST(Filter, AConstantBeyondItsColumnIsStillCompared) {
  const ValueRange ones{.may_have_null = false, .lower = std::int64_t{1}, .upper = std::int64_t{1}};
  EXPECT_TRUE(might("id < 99999999999", ones));
  EXPECT_FALSE(might("id > 1.5", ones));
  EXPECT_TRUE(might("id > 0.5", ones));
  EXPECT_FALSE(might("id = 1.5", ones));
}

TEST(Filter, AllowsForTimePartitionsThatOldJavaStoredOneTooHigh) {
  const PartitionSpec by_month = spec_by("month", schema.fields[3]);
  const Predicate november = parse_filter("day = '1969-11-15'", schema);
  EXPECT_TRUE(might_match(november, by_month, partition_with(std::int64_t{-2})));
  EXPECT_TRUE(might_match(november, by_month, partition_with(std::int64_t{-1})));
  EXPECT_FALSE(might_match(november, by_month, partition_with(std::int64_t{-3})));
  EXPECT_FALSE(
      must_match(parse_filter("day >= '1969-12-01'", schema), by_month, partition_with(std::int64_t{-1})));
}

TEST(Filter, NeverPrunesOnAnUnknownTransform) {
  const PartitionSpec spec = spec_by("zorder", schema.fields[0]);
  EXPECT_TRUE(might_match(parse_filter("id = 1", schema), spec, partition_with(Value{})));
  EXPECT_FALSE(must_match(parse_filter("id IS NULL", schema), spec, partition_with(Value{})));
}

TEST(Filter, RefusesNestingThatWouldExhaustTheStack) {
  EXPECT_THROW(parse_filter(std::string(100'000, '(') + "id = 1" + std::string(100'000, ')'), schema), Error);
}

}  // namespace
}  // namespace icekeel::inline format
