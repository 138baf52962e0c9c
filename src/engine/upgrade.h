#pragma once

#include <span>

#include "engine/engine.h"
#include "maintain/upgrade.h"

namespace icekeel {

/// Which tables are ready for a later format version.
struct UpgradeAssessment {
  std::vector<std::pair<TableSource, Readiness>> tables;
  std::vector<TableFailure> failures;
};

UpgradeAssessment assess_upgrades(const Engine& engine, std::span<const TableSource> sources, int version);

/// Never throws: a result that is not done has a `failure`.
StepResult upgrade_format(const Engine& engine, const TableSource& source, int version);

}  // namespace icekeel
