#include <algorithm>

#include "plan/sql/statements.h"

namespace icekeel::plan {
namespace {

/// Trino refuses a shorter retention unless its administrator allows one.
constexpr std::int64_t min_days = 7;

std::string expire_call(const Step& step, const SqlTarget& target, StepSql& sql) {
  const std::int64_t wanted_days = divide_up(step.expiry->covering_age_ms(target.now_ms), day_ms);
  if (wanted_days < min_days)
    sql.caveats.emplace_back("Trino refuses a retention under 7 days, so it keeps more than the plan.");
  sql.caveats.emplace_back("Trino counts whole days back from the time that it runs.");
  return fmt::format("expire_snapshots(retention_threshold => '{}d')", std::max(wanted_days, min_days));
}

}  // namespace

StepSql trino_sql(const Step& step, const SqlTarget& target) {
  StepSql sql;
  const auto execute = [&](const std::string& call) {
    sql.statements.push_back(fmt::format("ALTER TABLE {} EXECUTE {}",
                                         sql_table(Dialect::trino, target.catalog, step.table.id), call));
  };
  switch (step.action) {
    case policy::Action::compact:
    case policy::Action::compact_deletes: {
      const std::int64_t bytes = step.thresholds.min_file_bytes();
      const std::string size = bytes >= mib ? fmt::format("{}MB", bytes / mib) : fmt::format("{}B", bytes);
      for (const std::string& predicate :
           step_predicates(step, step.partitions, Dialect::trino, std::nullopt, sql)) {
        execute(fmt::format("optimize(file_size_threshold => '{}'){}", size,
                            predicate.empty() ? "" : " WHERE " + predicate));
      }
      if (step.action == policy::Action::compact_deletes)
        sql.caveats.emplace_back("Trino removes deletes only by rewriting their data files.");
      break;
    }
    case policy::Action::compact_manifests: execute("optimize_manifests"); break;
    case policy::Action::expire_rows: break;
    case policy::Action::analyze:
      if (!step.columns.empty())
        sql.statements.push_back("ANALYZE " + sql_table(Dialect::trino, target.catalog, step.table.id));
      if (step.statistics->has_partitions)
        sql.caveats.emplace_back("Trino does not compute partition statistics.");
      break;
    case policy::Action::expire: execute(expire_call(step, target, sql)); break;
    case policy::Action::orphans:
      execute(fmt::format("remove_orphan_files(retention_threshold => '{}d')",
                          std::max<std::int64_t>(min_days, divide_up(step.orphan_min_age_ms, day_ms))));
      sql.caveats.emplace_back(
          "Trino has no dry run: this deletes every file in the table's folder that the table does not use. "
          "When this was planned, all of those were Iceberg's.");
      break;
  }
  if (step.format_version >= 3 && !sql.statements.empty())
    sql.caveats.emplace_back("Older releases of Trino refuse to maintain a table of format version 3.");
  return sql;
}

}  // namespace icekeel::plan
