#include "query/sql/references.h"

#include "base/text.h"
#include "support/assertions.h"

namespace icekeel::query {
namespace {

/// Each reference as "name[@travel][ alias][ | where]".
std::string found(std::string_view query) {
  std::vector<std::string> lines;
  for (const TableReference& reference : find_references(query)) {
    lines.push_back(join(reference.path, ".") + (reference.travel ? "@" + reference.travel->value : "") +
                    (reference.alias.empty() ? "" : " " + reference.alias) +
                    (reference.where.empty() ? "" : " | " + reference.where));
  }
  return join(lines, "; ");
}

TEST(References, AreFoundWhereverATableMayStand) {
  EXPECT_EQ(found("select * from db.a x, db.b join (db.c cross join db.d as \"order\") on [1, 2] = x.y"),
            "db.a x; db.b; db.c; db.d order");
  EXPECT_EQ(found("with c(n) as (from db.a), d as materialized (from c) select (from db.b) from c, D"),
            "db.a; db.b");
  EXPECT_EQ(found("from ((select 1) union from db.a) u, lateral (from `db`.\"t$files\"), range(3), z: db.b"),
            "db.a; db.t$files; db.b z");
  EXPECT_EQ(found("summarize './w/db/t'"), "./w/db/t");
}

TEST(References, AreNotFoundInExpressionsStringsOrComments) {
  EXPECT_EQ(found("select extract(year from t.ts), trim(from t.s), a is not distinct from t.b, t.from, "
                  "1 as from, 'from db.x' /* from db.y */ from db.t order by t.a, t.b -- , db.z"),
            "db.t");
}

TEST(References, AcceptBothTimeTravelSyntaxes) {
  EXPECT_EQ(found("from db.a for version as of -12 x, db.b version as of 'v1', db.c version"),
            "db.a@-12 x; db.b@v1; db.c version");
  EXPECT_EQ(found("from db.a for timestamp as of timestamp '2026-01-01 UTC', db.b timestamp as of (now()) b"),
            "db.a@'2026-01-01 UTC'; db.b@(now()) b");
  EXPECT_TRUE(fails_with("a snapshot id", [] { found("from db.a version as of audit"); }));
}

TEST(References, GetOnlyTheWhereOfTheirOwnQuery) {
  EXPECT_EQ(found("select sum(x) filter (where q) from db.a where t.limit = 1 limit 1"),
            "db.a | t.limit = 1");
  EXPECT_EQ(found("from db.a union all from db.b select x where p group by x"), "db.a; db.b | p");
  EXPECT_EQ(found("from (from db.a limit 1) where x in (from db.b where q)"), "db.a; db.b | q");
}

TEST(References, GetNoWhereIfPruningCouldChangeTheResult) {
  EXPECT_EQ(found("from db.a left outer join db.b on left(x, 1) = y where p"), "db.a | p; db.b");
  EXPECT_EQ(found("from db.a right join db.b on q where p"), "db.a; db.b | p");
  for (const char* join : {"full", "asof", "positional", "semi", "anti", "natural"})
    EXPECT_EQ(found(fmt::format("from db.a {} join db.b where p", join)), "db.a; db.b") << join;
  EXPECT_EQ(found("from db.a tablesample (5 rows) where p"), "db.a");
  EXPECT_EQ(found("from db.a where p using sample 5"), "db.a");
  EXPECT_EQ(found("from db.a unpivot (v for k in (x, y)) where p"), "db.a");
  EXPECT_EQ(found("from db.a t(y, x) where p"), "db.a t");
}

TEST(References, AreReplacedAndKeepTheirNames) {
  const std::string_view query = "select t.a,`b\"`/**/from db.t version as of 1 join './u/' using (a)";
  EXPECT_EQ(replace_references(query, find_references(query), std::vector<std::string>{"scan(0)", "scan(1)"}),
            "select t.a,\"b\"\"\"    from  scan(0) AS \"t\"  join  scan(1) AS \"u\"  using (a)");
}

TEST(References, RefuseWhatDuckdbWouldSplitDifferently) {
  EXPECT_TRUE(fails_with("not supported", [] { found("select $$ from db.t $$"); }));
  EXPECT_TRUE(fails_with("not supported", [] { found(R"(select e'\' from db.t -- ')"); }));
  EXPECT_TRUE(fails_with("nested over", [] { found(std::string(100'000, '(')); }));
}

}  // namespace
}  // namespace icekeel::query
