#pragma once

#include <span>
#include <vector>

#include "diagnosis/diagnosis.h"
#include "engine/engine.h"
#include "plan/plan.h"
#include "verify/access/access.h"

namespace icekeel::engine {

/// The diagnoses of many tables, and the tables that failed.
struct Diagnoses {
  /// Worst first.
  std::vector<diagnosis::Diagnosis> tables;
  /// One plan for each table, if plans were requested; otherwise empty.
  std::vector<plan::Plan> plans;
  std::vector<table::TableFailure> failures;
};

/// Whether each diagnosis is to come with the plan that `plan_tables` would give.
enum class WithPlans : std::uint8_t { no, yes };

Diagnoses diagnose_tables(const Engine& engine, std::span<const table::TableSource> sources,
                          const policy::AnalysisOptions& options = {}, WithPlans with_plans = WithPlans::no);

/// The options that a finding's command must repeat to see the table as it was analyzed under `options`.
Invocation invocation_with(const Engine& engine, const policy::AnalysisOptions& options);

/// Tries each thing that a repair needs on each table, and changes no table.
std::vector<verify::TableAccess> check_access(const Engine& engine,
                                              std::span<const table::TableSource> sources);

/// For a command that will be run from some other folder.
Invocation with_absolute_paths(Invocation invocation);

}  // namespace icekeel::engine
