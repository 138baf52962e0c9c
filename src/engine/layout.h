#pragma once

// Advice on layouts, and putting it into effect: `advise_layouts`, then `plan_layouts`, `store_layout` and
// `apply_plan`.

#include "edit/alter/alteration.h"
#include "engine/plan.h"
#include "layout/advice.h"
#include "maintain/step.h"

namespace icekeel::engine {

/// What to advise on. A table's logs are `options.query_sources`, or else those that the policy names for it.
struct LayoutRequest {
  policy::AnalysisOptions options;
  /// As in `layout::AdviceOptions`.
  std::set<std::string, std::less<>> kinds;
  /// For `plan_layouts`: the most to rewrite, or to rewrite nothing now.
  std::optional<std::int64_t> budget_bytes;
  bool stores_only = false;
};

/// The advice for many tables, and the tables that failed.
struct LayoutAdvice {
  std::vector<layout::Advice> tables;
  std::vector<table::TableFailure> failures;
};

/// Reads each log once. Throws if a log cannot be reached.
LayoutAdvice advise_layouts(const Engine& engine, std::span<const table::TableSource> sources,
                            const LayoutRequest& request);

/// The commit that stores one table's layout.
struct LayoutChange {
  table::Table base;
  std::vector<edit::Alteration> alterations;
  /// In the imperative. They hold no cut.
  std::vector<std::string> effects;
};

/// The layouts to store, and the plan that then puts the files in place.
struct PreparedLayouts {
  std::vector<LayoutChange> changes;
  PreparedPlan prepared;
};

/// Plans the recommended layouts. Where none is recommended, a layout that the table has is kept as `fix`
/// keeps it. Another partitioning is never planned, since it changes what other writers overwrite.
PreparedLayouts plan_layouts(const Engine& engine, std::span<const table::TableSource> sources,
                             std::span<const layout::Advice> advice, const LayoutRequest& request);

/// Commits one change. Returns its failure, if it has one, and how it ended.
std::pair<maintain::StepStatus, std::optional<Error>> store_layout(const Engine& engine,
                                                                   const LayoutChange& change);

}  // namespace icekeel::engine
