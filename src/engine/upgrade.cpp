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
      assessment.tables.emplace_back(source, table.metadata.uuid,
                                     maintain::assess_upgrade(table, version, engine.resources().workers));
    } catch (const Error& error) {
      check_cancelled();
      assessment.failures.push_back({source.name, error});
    }
  }
  return assessment;
}

maintain::StepResult upgrade_format(const Engine& engine, const UpgradeCandidate& candidate, int version) {
  const StopScope stop(engine.stop_token());
  try {
    const table::Table table = table::load_table(candidate.source, engine.access());
    if (candidate.uuid && table.metadata.uuid != candidate.uuid)
      throw Error(ErrorKind::not_found, "another table has taken its name since it was assessed",
                  "Nothing changed. Run this again.");
    maintain::StepResult result = maintain::upgrade_table(table, version, {engine.resources()});
    if (result.status != maintain::StepStatus::done && !result.failure)
      result.failure.emplace(ErrorKind::io, "not finished: " + result.reason,
                             "It is safe to run this again.");
    return result;
  } catch (const std::exception&) {
    return {.status = maintain::StepStatus::failed, .failure = current_error()};
  }
}

}  // namespace icekeel::engine
