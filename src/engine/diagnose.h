#pragma once

#include <span>
#include <vector>

#include "diagnosis/diagnosis.h"
#include "engine/engine.h"
#include "plan/plan.h"

namespace icekeel {

/// The health of many tables.
struct Diagnoses {
  /// Worst first.
  std::vector<Diagnosis> tables;
  /// Empty unless they were asked for, and then one for each table.
  std::vector<Plan> plans;
  std::vector<TableFailure> failures;
};

/// Whether each diagnosis is to come with the plan that `plan_tables` would give.
enum class WithPlans : std::uint8_t { no, yes };

Diagnoses diagnose_tables(const Engine& engine, std::span<const TableSource> sources, const AnalysisOptions& options = {},
                          WithPlans with_plans = WithPlans::no);

/// What a finding's command must repeat to see a table as it is seen under `options`.
Invocation invocation_with(const Engine& engine, const AnalysisOptions& options);

}  // namespace icekeel
