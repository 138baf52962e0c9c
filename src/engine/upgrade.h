#pragma once

#include <span>

#include "engine/engine.h"
#include "maintain/upgrade.h"

namespace icekeel::engine {

/// A table as it was assessed.
struct UpgradeCandidate {
  table::TableSource source;
  std::optional<std::string> uuid;
  maintain::Readiness readiness;
};

/// Which tables are ready for a later format version.
struct UpgradeAssessment {
  std::vector<UpgradeCandidate> tables;
  std::vector<table::TableFailure> failures;
};

UpgradeAssessment assess_upgrades(const Engine& engine, std::span<const table::TableSource> sources,
                                  int version);

/// Refuses another table that has taken the name since. Never throws: a result that is not done has a
/// `failure`.
maintain::StepResult upgrade_format(const Engine& engine, const UpgradeCandidate& candidate, int version);

}  // namespace icekeel::engine
