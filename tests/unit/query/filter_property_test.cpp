// Our reading of a condition, and our pruning by it, against DuckDB's.

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "format/filter/pruning.h"
#include "query/expressions.h"
#include "rows/values.h"

namespace icekeel::query {
namespace {

struct Sample {
  Field field;
  std::vector<Value> values;
  std::vector<std::string> literals;
  std::vector<std::string> transforms;
};

Value whole(std::int64_t number) {
  return number;
}

const std::vector<Sample> samples = {
    {{1, "id", {.kind = TypeKind::int32}},
     {{}, whole(-11), whole(-10), whole(-1), whole(0), whole(9), whole(10), whole(INT32_MAX)},
     {"-11", "-10", "0", "9", "9.5", "-0.5", "10", "99999999999", "NULL"},
     {"identity", "truncate[10]", "bucket[3]", "void"}},
    {{2, "ratio", {.kind = TypeKind::float64}},
     {{}, -1.5, -0.0, 0.0, 2.0, std::nan(""), HUGE_VAL},
     {"-1.5", "0", "2", "1e300"},
     {"identity"}},
    {{3, "name", {.kind = TypeKind::string}},
     {{}, "", "a", "ab", "abc", "b", "é", "éa"},
     {"''", "'a'", "'ab'", "'abd'", "'é'", "NULL"},
     {"identity", "truncate[1]", "truncate[2]", "bucket[2]"}},
    {{4, "price", {.kind = TypeKind::decimal, .precision = 5, .scale = 2}},
     {{}, Int128{-101}, Int128{-100}, Int128{0}, Int128{99}, Int128{100}},
     {"-1", "-1.005", "0.99", "0.995", "1", "100000"},
     {"identity", "truncate[100]"}},
    {{5, "ts", {.kind = TypeKind::timestamptz}},
     {{}, whole(-86'400'000'001), whole(-1), whole(0), whole(86'399'999'999), whole(86'400'000'000)},
     {"'1969-12-31'", "'1970-01-01'", "'1970-01-01 23:59:59.999999'", "DATE '1970-01-02'"},
     {"identity", "hour", "day", "month", "year"}}};

class Conditions {
 public:
  template <typename Items>
  auto pick(const Items& items) {
    return items[random_() % items.size()];
  }

  std::string about(const Sample& sample, int depth) {
    const auto literal = [&] { return pick(sample.literals); };
    const auto negation = [&] { return pick(std::array{"", "NOT "}); };
    const std::string& name = sample.field.name;
    switch (random_() % (depth > 0 ? 9 : 6)) {
      case 0: return fmt::format("{} IS {}NULL", name, negation());
      case 1: return fmt::format("{} {}IN ({}, {})", name, negation(), literal(), literal());
      case 2: return fmt::format("{} {}BETWEEN {} AND {}", name, negation(), literal(), literal());
      case 3:
        if (name == "name")
          return fmt::format("name {}LIKE '{}%'", negation(), pick(std::array{"", "a", "ab", "é", "_b"}));
        return fmt::format("{} {} {}", literal(), pick(std::array{"<", ">=", "="}), name);
      case 4:
      case 5:
        return fmt::format("{} {} {}", name, pick(std::array{"=", "<>", "<", "<=", ">", ">="}), literal());
      case 6: return fmt::format("NOT ({})", about(sample, depth - 1));
      default:
        return fmt::format("{}{} {} {}", negation(), about(sample, depth - 1), pick(std::array{"AND", "OR"}),
                           about(sample, depth - 1));
    }
  }

 private:
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
};

void expect_sound_pruning(const Predicate& filter, const Sample& sample, const Value& value, bool matches) {
  const Type& type = sample.field.type;
  for (const std::string& transform : sample.transforms) {
    PartitionField field{1000, "p", parse_transform(transform), {sample.field.id}, {sample.field.name}, type};
    field.type = result_type(field.transform, type);
    field.source_dropped = false;
    PartitionKey key;
    append_to_key(key, apply_transform(field.transform, type, value));
    const PartitionSpec spec{.fields = {field}};
    EXPECT_TRUE(matches ? might_match(filter, spec, key) : !must_match(filter, spec, key)) << transform;
  }
  const bool is_plain = !is_null(value) && !is_nan(value);
  const auto bound = is_plain ? std::optional(value) : std::nullopt;
  ValueRange range{is_null(value), is_nan(value), is_plain, bound, bound};
  EXPECT_TRUE(!matches || might_match(filter, [&](const Predicate&) { return range; }));
}

TEST(FilterProperty, MatchesWhatDuckDbMatchesAndNeverPrunesIt) {
  Conditions conditions;
  Expressions expressions;
  for (int round = 0; round < 600; ++round) {
    const Sample sample = conditions.pick(samples);
    const std::string where = conditions.about(sample, 2);
    const Schema schema{.fields = {sample.field}};
    const rows::Batch batch{{rows::array_of(sample.field.type, sample.values)}, std::ssize(sample.values)};
    const rows::ArrayPtr truth =
        expressions.evaluate({where, schema.fields, {.kind = TypeKind::boolean}}, batch);

    const Predicate filter = expressions.parse_filter(where, schema);
    rows::RowMask mask(batch.rows, 1);
    rows::keep_matching(filter, schema.fields, batch, expressions.evaluator(), mask);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      SCOPED_TRACE(where + " for " + to_string(sample.field.type, sample.values[row]));
      const bool matches = rows::value_at(*truth, row) == Value(true);
      ASSERT_EQ(mask[row] != 0, matches);
      expect_sound_pruning(filter, sample, sample.values[row], matches);
    }
  }
}

}  // namespace
}  // namespace icekeel::query
