#include "engine/upgrade.h"

#include "base/cancellation.h"

namespace icekeel {

UpgradeAssessment assess_upgrades(const Engine& engine, std::span<const TableSource> sources, int version) {
  const StopScope stop(engine.stop_token());
  UpgradeAssessment assessment;
  for (const TableSource& source : sources) {
    try {
      const Table table = load_table(source, engine.access());
      assessment.tables.emplace_back(source, assess_upgrade(table, version, engine.resources().workers));
    } catch (const Error& error) {
      check_cancelled();
      assessment.failures.push_back({source.name, error});
    }
  }
  return assessment;
}

StepResult upgrade_format(const Engine& engine, const TableSource& source, int version) {
  const StopScope stop(engine.stop_token());
  try {
    StepResult result = upgrade_table(load_table(source, engine.access()), version, {engine.resources()});
    if (result.status != StepStatus::done && !result.failure)
      result.failure.emplace(ErrorKind::io, "not finished: " + result.reason, "It is safe to run this again.");
    return result;
  } catch (const std::exception&) {
    return {.status = StepStatus::failed, .failure = current_error()};
  }
}

}  // namespace icekeel
