#include "engine/upgrade.h"

#include "base/cancellation.h"

namespace icekeel::engine {

UpgradeAssessment assess_upgrades(const Engine& engine, std::span<const table::TableSource> sources,
                                  int version) {
  const StopScope stop(engine.stop_token());
  UpgradeAssessment assessment;
  for (const table::TableSource& source : sources) {
    try {
      const table::Table table = table::load_table(source, engine.access());
      assessment.tables.emplace_back(source,
                                     maintain::assess_upgrade(table, version, engine.resources().workers));
    } catch (const Error& error) {
      check_cancelled();
      assessment.failures.push_back({source.name, error});
    }
  }
  return assessment;
}

maintain::StepResult upgrade_format(const Engine& engine, const table::TableSource& source, int version) {
  const StopScope stop(engine.stop_token());
  try {
    maintain::StepResult result =
        maintain::upgrade_table(table::load_table(source, engine.access()), version, {engine.resources()});
    if (result.status != maintain::StepStatus::done && !result.failure)
      result.failure.emplace(ErrorKind::io, "not finished: " + result.reason,
                             "It is safe to run this again.");
    return result;
  } catch (const std::exception&) {
    return {.status = maintain::StepStatus::failed, .failure = current_error()};
  }
}

}  // namespace icekeel::engine
