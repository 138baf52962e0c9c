#include "format/table_properties.h"
#include "plan/sql/statements.h"

namespace icekeel::plan {
namespace {

/// VACUUM takes no arguments and ignores `history.expire.*`, so its own properties must be set to match.
void vacuum(const Step& step, const SqlTarget& target, const std::string& table, StepSql& sql) {
  const auto& [retention, expiry] = *step.expiry;
  const std::int64_t wanted_ms = expiry.keep_from_ms
                                     ? divide_up(step.expiry->covering_age_ms(target.now_ms), day_ms) * day_ms
                                     : retention.max_age_ms;
  const std::int64_t age_ms = std::max({wanted_ms, orphan_age_ms, step.orphan_min_age_ms});
  if (age_ms > wanted_ms) {
    sql.caveats.emplace_back(
        fmt::format("VACUUM uses one age for snapshots and orphans. It is raised to {}, to protect files "
                    "that are being written, so it keeps more than the plan.",
                    format_duration(age_ms)));
  }
  const std::int64_t seconds = std::max<std::int64_t>(divide_up(age_ms, second_ms), 1);
  const auto is_athenas = [](const std::string& source) {
    return !source.starts_with(table_property::expire_prefix);
  };
  if (age_ms != retention.max_age_ms || !is_athenas(retention.max_age_source) ||
      !is_athenas(retention.min_snapshots_source)) {
    sql.statements.push_back(fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = '{}', '{}' = '{}')", table,
                                         table_property::vacuum_max_snapshot_age_seconds.key, seconds,
                                         table_property::vacuum_min_snapshots_to_keep.key,
                                         retention.min_snapshots));
  }
  sql.statements.push_back("VACUUM " + table);
  // Unless it is reset, the longer age would become the table's retention, and grow with each such script.
  if (expiry.keep_from_ms && age_ms > retention.max_age_ms) {
    sql.statements.push_back(
        fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}' = '{}')", table,
                    table_property::vacuum_max_snapshot_age_seconds.key,
                    divide_up(std::max(retention.max_age_ms, orphan_age_ms), second_ms)));
  }
  sql.caveats.emplace_back(
      "VACUUM also deletes orphan files. Run it again if it reports ICEBERG_VACUUM_MORE_RUNS_NEEDED.");
}

}  // namespace

StepSql athena_sql(const Step& step, const SqlTarget& target, bool expires) {
  if (step.format_version >= 3) return {.caveats = {"Athena cannot read or write format version 3."}};
  const std::string table = sql_table(Dialect::athena, std::nullopt, step.table.id);
  StepSql sql;
  switch (step.action) {
    case policy::Action::compact:
    case policy::Action::compact_deletes:
      for (const std::string& predicate :
           step_predicates(step, step.partitions, Dialect::athena, std::nullopt, sql)) {
        sql.statements.push_back(fmt::format("OPTIMIZE {} REWRITE DATA USING BIN_PACK{}", table,
                                             predicate.empty() ? "" : " WHERE " + predicate));
      }
      sql.caveats.emplace_back(
          "Athena chooses files by its own sizes and thresholds. Run a statement again if it reports "
          "ICEBERG_OPTIMIZE_MORE_RUNS_NEEDED.");
      break;
    case policy::Action::compact_manifests:
      sql.caveats.emplace_back("Athena has no statement that rewrites manifests.");
      break;
    case policy::Action::expire_rows:
    case policy::Action::analyze: break;
    case policy::Action::expire: vacuum(step, target, table, sql); break;
    case policy::Action::orphans:
      sql.caveats.emplace_back(expires ? "The VACUUM above does this."
                                       : "Athena removes orphans only with VACUUM, which would also expire "
                                         "snapshots that this plan keeps.");
      break;
  }
  return sql;
}

}  // namespace icekeel::plan
