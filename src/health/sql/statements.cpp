#include "health/sql/statements.h"

#include <algorithm>

#include "base/text.h"
#include "health/sql/partition_filter.h"

namespace icekeel {

std::vector<std::string> step_predicates(const Step& step, std::span<const StepPartition> partitions,
                                         Dialect dialect, const std::optional<std::string>& catalog,
                                         StepSql& sql) {
  PartitionFilters filters = partition_filters(dialect, catalog, step.specs, partitions);
  if (!filters.fields_left_out.empty()) {
    sql.caveats.push_back(
        fmt::format("This engine cannot filter by {}, so it also looks at partitions that are not flagged.",
                    join(filters.fields_left_out, ", ")));
  }
  return std::move(filters.predicates);
}

std::vector<StepSql> to_sql(const Plan& plan, const SqlTarget& target) {
  std::vector<StepSql> translated;
  const Step* previous = nullptr;
  for (const Step& step : plan.steps) {
    const bool same_table = previous != nullptr && previous->table.text == step.table.text;
    StepSql sql = target.dialect == Dialect::spark ? spark_sql(step, target)
                  : target.dialect == Dialect::trino
                      ? trino_sql(step, target)
                      : athena_sql(step, target, same_table && previous->action == Action::expire);
    if (!step.table.catalog && !same_table) {
      sql.caveats.insert(sql.caveats.begin(), fmt::format("The name {} is a guess from the table's folders.",
                                                          to_string(step.table.id)));
    }
    translated.push_back(std::move(sql));
    previous = &step;
  }
  return translated;
}

}  // namespace icekeel
