#include "layout/workload.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "edit/ddl.h"
#include "layout/binding.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

Schema events_schema() {
  Schema schema{.fields = edit::parse_columns("id bigint, name string, day date, ts timestamp, price "
                                              "decimal(9, 2), ok boolean, geo struct<zip: int>")};
  int id = 0;
  for (Field& field : schema.fields) field.id = ++id;
  schema.fields.back().type.fields.front().id = ++id;
  return schema;
}

std::string filter_text(const Predicate& filter, const Schema& schema) {
  static const std::map<format::Test, std::string> symbols = {
      {Test::is_null, "is null"},  {Test::less, "<"}, {Test::less_equal, "<="}, {Test::greater, ">"},
      {Test::greater_equal, ">="}, {Test::in, "="},   {Test::starts_with, "^"}};
  std::vector<std::string> parts;
  if (filter.tests_column()) {
    parts = {find_column(schema, filter.field_id).value().name(), symbols.at(filter.test)};
    for (const Value& value : filter.values) parts.push_back(to_string(filter.type, value));
    return join(parts, " ");
  }
  for (const Predicate& term : filter.terms) parts.push_back(filter_text(term, schema));
  if (parts.empty()) return filter.test == Test::never ? "none" : "all";
  return filter.test == Test::any_of ? "(" + join(parts, " or ") + ")" : join(parts, " and ");
}

/// The filters that reach db.t, one for each scan. It is Tuesday, 31 March 2026, at noon.
std::string filters_in(std::string log) {
  const std::int64_t now_ms = parse_instant("2026-03-31T12:00Z").value().epoch_ms();
  const Schema schema = events_schema();
  Workload workload(now_ms, [](const std::string&) { return true; });
  workload.add([&](const LogSink& sink) { read_log_text([&] { return std::exchange(log, {}); }, sink); }, {});
  std::vector<std::string> filters;
  for (const TableScan& scan : workload.of({{"db"}, "t"}).scans)
    filters.push_back(filter_text(bind_scan(scan, schema, now_ms).filter, schema));
  std::ranges::sort(filters);
  return join(filters, "; ");
}

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(Workload, ReadsConditionsAsEnginesPushThemDown) {
  const Cases cases = {
      {"5 < id AND NOT (name >= 'b' OR ok)", "id > 5 and name < b and ok = false"},
      {"price BETWEEN 0.06 - 0.01 AND 1e1", "price >= 0.05 and price <= 10.00"},
      {"id NOT BETWEEN -1 AND 2.5", "(id < -1 or id > 2)"},
      {"id IN (3, 1L, NULL) AND name LIKE 'ab_d%' AND T.GEO.zip IS NULL",
       "id = 1 3 and name ^ ab and geo.zip is null"},
      {"id = 1 OR lower(name) = 'x'", "all"},
      {"id = (SELECT max(n) FROM u) AND other = 1 AND id + 1 = 2", "all"},
      {"CAST(ts AS date) = DATE '2026-01-02'",
       "ts >= 2026-01-02T00:00:00+00:00 and ts < 2026-01-03T00:00:00+00:00"},
      {"ts > now() - INTERVAL '7' DAY", "ts > 2026-03-24T12:00:00+00:00"},
      {"ts > current_timestamp() + INTERVAL -2 HOURS", "ts > 2026-03-31T10:00:00+00:00"},
      {"ts < TIMESTAMP '2026-01-01 01:00:00 UTC'", "ts < 2026-01-01T01:00:00+00:00"},
      {"day >= date_add('month', -1, current_date) AND day < date_sub(current_date(), 2)",
       "day >= 2026-02-28 and day < 2026-03-29"},
      {"day = date_trunc('week', now()) OR day = current_date - 7", "(day = 2026-03-30 or day = 2026-03-24)"},
      {"day >= now() - INTERVAL '1 day'", "day > 2026-03-30"},
      {"name >= date_format(current_date, '%Y-%m-%d')", "name >= 2026-03-31"}};
  std::string log;
  std::vector<std::string> expected;
  for (const auto& [condition, filter] : cases) {
    log += "SELECT 1 FROM db.t WHERE " + condition + ";\n";
    expected.push_back(filter);
  }
  std::ranges::sort(expected);
  EXPECT_EQ(replace_all(filters_in(log), "; ", "\n"), join(expected, "\n"));
}

TEST(Workload, FollowsAFilterOnlyWhereItCannotChangeTheResult) {
  const Cases cases = {
      {"SELECT * FROM c.db.t a JOIN u b ON a.id = b.key AND a.ok WHERE b.key = 7 AND b.name = 'x'",
       "ok = true and id = 7"},
      {"SELECT * FROM t a LEFT JOIN t b ON a.id = 1 AND b.id = 2 WHERE b.name IS NULL", "all; id = 2"},
      {"WITH w (k) AS (SELECT id FROM t WHERE ok), t AS (SELECT k AS n FROM w) SELECT * FROM t WHERE n = 3",
       "ok = true and id = 3"},
      {"SELECT * FROM (SELECT name AS id, max(id) AS top FROM t GROUP BY 1) WHERE id = 'a' AND top = 1",
       "name = a"},
      {"SELECT * FROM (SELECT * FROM t LIMIT 5) WHERE id = 1", "all"},
      {"SELECT * FROM (SELECT id, rank() OVER (ORDER BY ts) r FROM t) WHERE id = 1", "all"},
      {"SELECT * FROM (SELECT id AS k FROM t UNION ALL\nSELECT geo.zip FROM t) WHERE k = 1",
       "geo.zip = 1; id = 1"},
      {"SELECT * FROM u WHERE id = 9 AND EXISTS (SELECT 1 FROM t WHERE t.name = u.name AND t.id = 4)",
       "id = 4"},
      {"SELECT * FROM `db`.`t` TIMESTAMP AS OF '2026-01-01' LATERAL VIEW explode(xs) e AS x WHERE id <=> 5",
       "id = 5"},
      {"CREATE TABLE v WITH (format = 'ORC') AS SELECT * FROM t WHERE id = 1 WITH DATA", "id = 1"},
      {"INSERT INTO t (id) SELECT id FROM t WHERE id = 2", "id = 2"},
      {"UPDATE t SET name = 'x' WHERE id = 3; DELETE FROM t WHERE id = 4", "id = 3; id = 4"},
      {"MERGE INTO t a USING u b ON a.id = b.id AND a.ok WHEN MATCHED THEN DELETE", "ok = true"},
      {"SELECT * FROM other.t; EXPLAIN SELECT * FROM t; CREATE VIEW v AS SELECT * FROM t; USE other; SELECT "
       "* FROM t",
       ""}};
  for (const auto& [log, filters] : cases) EXPECT_EQ(filters_in(log), filters) << log;
}

TEST(Workload, GivesUpOnAQueryThatDoublesWithEachCte) {
  std::string query = "WITH c0 AS (SELECT * FROM t)";
  for (int i = 1; i < 40; ++i) query += fmt::format(", c{0} AS (SELECT * FROM c{1} a, c{1} b)", i, i - 1);
  EXPECT_EQ(filters_in(query + " SELECT * FROM c39; SELECT * FROM t WHERE id = 1"), "id = 1");
}

}  // namespace
}  // namespace icekeel::layout
