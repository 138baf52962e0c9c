#include <gtest/gtest.h>

#include "plan/sql/partition_filter.h"

namespace icekeel::plan {
namespace {

using enum Dialect;

PartitionFilters filters_for(Dialect dialect, std::string_view transform, std::string_view type,
                             const std::vector<Value>& values) {
  PartitionField field{.name = "p",
                       .transform = parse_transform(transform),
                       .source_path = {"c"},
                       .source_type = parse_primitive_type(type),
                       .source_dropped = false};
  field.type = result_type(field.transform, field.source_type);
  std::vector<StepPartition> partitions;
  for (const Value& value : values) append_to_key(partitions.emplace_back().key, value);
  return partition_filters(dialect, "cat", {{0, PartitionSpec{.fields = {field}}}}, partitions);
}

std::string filter(Dialect dialect, std::string_view transform, std::string_view type,
                   const std::vector<Value>& values) {
  return filters_for(dialect, transform, type, values).predicates.at(0);
}

Value whole(std::int64_t number) {
  return number;
}

TEST(Sql, EscapesStrings) {
  EXPECT_EQ(sql_string(spark, "a'b\\c\n${d}"), R"('a\'b\\c\u000A\u0024{d}')");
  EXPECT_EQ(sql_string(trino, "a'b\\c"), R"('a''b\c')");
  EXPECT_EQ(sql_string(athena, "a'\\\n"), R"(U&'a''\\\000A')");
  EXPECT_EQ(sql_comment("x\nDROP TABLE t;"), R"(-- x\x0aDROP TABLE t,)");
}

TEST(Sql, QuotesNamesAsEachEngineWants) {
  const catalog::TableId id{{"a", "select"}, "_t`\""};
  EXPECT_EQ(sql_table(spark, "cat", id), "cat.a.`select`.`_t``\"`");
  EXPECT_EQ(sql_table(trino, "cat", id), R"("cat"."a.select"."_t`""")");
  EXPECT_EQ(sql_table(athena, "cat", {{"_db"}, "_t"}), "_db.`_t`");
}

TEST(PartitionFilters, TurnTransformsBackIntoConditionsOnTheColumn) {
  EXPECT_EQ(filter(spark, "identity", "string", {std::string("x"), Value{}, std::string("null")}),
            "c IN ('x', 'null') OR c IS NULL");
  EXPECT_EQ(filter(spark, "hour", "timestamp", {whole(-1)}),
            "c >= TIMESTAMP_NTZ '1969-12-31 23:00:00' AND c < TIMESTAMP_NTZ '1970-01-01 00:00:00'");
  EXPECT_EQ(filter(trino, "month", "timestamptz", {whole(11)}),
            R"("c" >= TIMESTAMP '1970-12-01 00:00:00 UTC' AND "c" < TIMESTAMP '1971-01-01 00:00:00 UTC')");
  EXPECT_EQ(filter(athena, "day", "date", {whole(1)}), R"("c" = DATE '1970-01-02')");
  EXPECT_EQ(filter(spark, "truncate[10]", "long", {whole(-10)}), "c >= -10 AND c < 0");
  EXPECT_EQ(filter(spark, "bucket[4]", "long", {whole(1), whole(2)}),
            "cat.system.bucket(4, c) = 1 OR cat.system.bucket(4, c) = 2");
}

TEST(PartitionFilters, WidenAndSaySoWhereAnEngineCannotFollow) {
  const PartitionFilters filters = filters_for(athena, "bucket[4]", "long", {whole(1), whole(2)});
  EXPECT_EQ(filters.predicates, std::vector<std::string>{""});
  EXPECT_EQ(filters.fields_left_out, std::vector<std::string>{"p"});
  EXPECT_EQ(filter(spark, "zorder", "long", {whole(1)}), "");
}

TEST(PartitionFilters, NameAtMost100PartitionsInAStatement) {
  std::vector<Value> values;
  for (std::int64_t n = 0; n <= 200; ++n) values.emplace_back(n);
  const auto predicates = filters_for(athena, "identity", "int", values).predicates;
  ASSERT_EQ(predicates.size(), 3);
  EXPECT_EQ(predicates[2], R"("c" = 200)");
}

}  // namespace
}  // namespace icekeel::plan
