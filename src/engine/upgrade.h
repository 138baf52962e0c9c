#pragma once

#include <span>

#include "engine/engine.h"
#include "maintain/upgrade.h"

namespace icekeel::engine {

/// Which tables are ready for a later format version.
struct UpgradeAssessment {
  std::vector<std::pair<table::TableSource, maintain::Readiness>> tables;
  std::vector<table::TableFailure> failures;
};

UpgradeAssessment assess_upgrades(const Engine& engine, std::span<const table::TableSource> sources,
                                  int version);

/// Never throws: a result that is not done has a `failure`.
maintain::StepResult upgrade_format(const Engine& engine, const table::TableSource& source, int version);

}  // namespace icekeel::engine
