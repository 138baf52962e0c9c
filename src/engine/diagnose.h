#pragma once

#include <span>
#include <vector>

#include "diagnosis/diagnosis.h"
#include "engine/engine.h"
#include "plan/plan.h"

namespace icekeel::engine {

/// The health of many tables.
struct Diagnoses {
  /// Worst first.
  std::vector<diagnosis::Diagnosis> tables;
  /// Empty unless they were asked for, and then one for each table.
  std::vector<plan::Plan> plans;
  std::vector<table::TableFailure> failures;
};

/// Whether each diagnosis is to come with the plan that `plan_tables` would give.
enum class WithPlans : std::uint8_t { no, yes };

Diagnoses diagnose_tables(const Engine& engine, std::span<const table::TableSource> sources,
                          const policy::AnalysisOptions& options = {}, WithPlans with_plans = WithPlans::no);

/// What a finding's command must repeat to see a table as it is seen under `options`.
Invocation invocation_with(const Engine& engine, const policy::AnalysisOptions& options);

}  // namespace icekeel::engine
