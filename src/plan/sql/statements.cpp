#include "plan/sql/statements.h"

#include <algorithm>

#include "base/text.h"
#include "plan/quarantine_step.h"
#include "plan/sql/partition_filter.h"

namespace icekeel::plan {

std::vector<std::string> step_predicates(const Step& step, std::span<const StepPartition> partitions,
                                         Dialect dialect, const std::optional<std::string>& catalog,
                                         StepSql& sql) {
  PartitionFilters filters = partition_filters(dialect, catalog, step.specs, partitions);
  const bool takes_other_specs = step.has_mixed_specs && filters.predicates == std::vector<std::string>{""};
  // A predicate names no spec, so it also selects the files of other specs that have such rows.
  if (step.is_bounded && (step.has_mixed_specs || !filters.fields_left_out.empty())) {
    sql.caveats.emplace_back(
        "No statement: this engine cannot select just these partitions, and would exceed --budget or "
        "--settled-for.");
    return {};
  }
  if (takes_other_specs && filters.fields_left_out.empty()) {
    sql.caveats.emplace_back(
        "No filter chooses the files of an unpartitioned spec, so this looks at the whole table.");
  }
  if (!filters.fields_left_out.empty()) {
    sql.caveats.push_back(
        fmt::format("This engine cannot filter by {}{}, so it also looks at partitions that are not flagged.",
                    join(filters.fields_left_out, ", "),
                    step.has_mixed_specs ? " under all of the table's partition specs" : ""));
  }
  return std::move(filters.predicates);
}

namespace {

/// Why the engine cannot be restricted to what the step does; empty if it can.
std::string_view refusal(const Step& step, Dialect dialect) {
  if (step.branch != main_branch)
    return "No statement: this step is for a branch, and the engine would rewrite main.";
  if (step.row_expiry)
    return "No statement: a DELETE would neither keep to whole files nor respect the limit on its share.";
  if (step.statistics && dialect == Dialect::athena)
    return "No statement: Athena does not compute Iceberg's statistics.";
  if (step.expiry && step.expiry->expiry.engines_would_expire_more) {
    return "No statement: a branch's own max-snapshot-age-ms would make the engine expire snapshots that "
           "this plan keeps.";
  }
  if (step.action <= policy::Action::compact_deletes && step.is_upserted && step.has_mixed_specs) {
    return "No statement: the engine would move upserted rows to the current partition spec, where their "
           "sink's "
           "deletes may miss them.";
  }
  if (step.compact.strategy == policy::Strategy::layout && !step.compact.sort_order_id)
    return "No statement: the engine does not know the table's layout, and would undo it.";
  if (dialect == Dialect::athena && step.compact.strategy != policy::Strategy::binpack)
    return "No statement: Athena only bin-packs, and this step sorts.";
  if (dialect == Dialect::trino && !step.compact.sort_order.empty())
    return "No statement: Trino sorts only by the table's own order.";
  if (dialect == Dialect::athena && step.shares_folder) {
    return "No statement: VACUUM also deletes orphans, and another table keeps its files in this folder.";
  }
  if (dialect != Dialect::spark && step.action == policy::Action::compact_deletes && step.is_bounded) {
    return "No statement: this engine removes deletes by rewriting data files, and could exceed --budget or "
           "--settled-for.";
  }
  return {};
}

StepSql translate(const Step& step, const SqlTarget& target, bool after_vacuum) {
  if (const std::string_view reason = refusal(step, target.dialect); !reason.empty())
    return {.caveats = {std::string(reason)}};
  if (!step.adopted_from.empty()) {
    return {
        .caveats = {fmt::format(
            "No statement: the engine's expiry could delete adopted files outside the table's folder ({}).",
            step.adopted_from)}};
  }
  if (is_quarantine_step(step))
    return {.caveats = {"No statement: only `icekeel fix` purges the quarantine."}};
  // Athena's VACUUM always removes orphans.
  const bool removes_orphans =
      step.action == (target.dialect == Dialect::athena ? policy::Action::expire : policy::Action::orphans);
  if (removes_orphans && !step.at_risk_from_engines.empty())
    return {.caveats = {
                fmt::format("No statement: this engine would also delete {}.", step.at_risk_from_engines)}};
  // Spark's statement only lists the orphans.
  if (removes_orphans && target.dialect != Dialect::spark && !target.has_searched_folders) {
    return {.caveats = {"No statement: it deletes whatever else lies in the table's folder. `icekeel plan "
                        "--for` looks there first, and then prints it."}};
  }
  if (step.expiry && !target.has_searched_folders) {
    return {.caveats = {
                "No statement: it also deletes files that were imported from other folders. `icekeel plan "
                "--for` looks for those first, and then prints it."}};
  }
  if (target.dialect == Dialect::athena) return athena_sql(step, target, after_vacuum);
  return target.dialect == Dialect::spark ? spark_sql(step, target) : trino_sql(step, target);
}

}  // namespace

std::vector<StepSql> to_sql(const Plan& plan, const SqlTarget& target) {
  std::vector<StepSql> translated;
  const Step* previous = nullptr;
  for (const Step& step : plan.steps) {
    const bool same_table = previous != nullptr && previous->table.text == step.table.text;
    StepSql sql = translate(
        step, target,
        same_table && previous->action == policy::Action::expire && !translated.back().statements.empty());
    if (step.expiry && !step.expiry->expiry.carried.empty() && !sql.statements.empty())
      sql.caveats.emplace_back(
          "The engine cannot carry a streaming writer's checkpoint forward, so this keeps the history back "
          "to that checkpoint.");
    if ((!step.table.catalog || !step.table.catalog_argument.empty()) && !same_table) {
      sql.caveats.insert(sql.caveats.begin(), fmt::format("The name {} is a guess from the table's folders.",
                                                          to_string(step.table.id)));
    }
    translated.push_back(std::move(sql));
    previous = &step;
  }
  return translated;
}

}  // namespace icekeel::plan
