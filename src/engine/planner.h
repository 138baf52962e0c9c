#pragma once

// The one plan. `plan`, `fix`, the report, the console, the advisor and `serve` all get their steps here.

#include <span>
#include <vector>

#include "engine/pending_orphan_scans.h"
#include "plan/table_plan.h"
#include "table/folders.h"

namespace icekeel::engine {

/// Steps that have not yet been checked for other tables that share their folders. Only `finish_plans` turns
/// a draft into a plan. A draft stays valid while its table is unchanged, even if other tables change.
struct DraftPlan {
  plan::Plan unchecked;
  std::vector<table::TableFolders> folders;
};

/// Drafts the steps of tables, with their forecasts and costs. Thread-safe.
class Planner {
 public:
  /// `disposal` is how expired files will be disposed of, which affects the costs.
  explicit Planner(const Engine& engine, plan::Scope scope = {},
                   table::Disposal disposal = table::Disposal::wait)
      : engine_(engine), scope_(std::move(scope)), disposal_(disposal), pending_scans_(engine) {}

  DraftPlan draft(const analysis::TableAnalysis& analysis);
  /// One draft for all the tables, whose rewrites read at most `budget_bytes`.
  DraftPlan draft_within_budget(std::span<const analysis::TableAnalysis> analyses, std::int64_t budget_bytes);

 private:
  void complete(const analysis::TableAnalysis& analysis, DraftPlan& draft);

  Engine engine_;
  plan::Scope scope_;
  table::Disposal disposal_;
  PendingOrphanScans pending_scans_;
};

/// Returns a plan for each draft, without the steps that could delete another table's files. It checks all
/// the tables in the catalogs of `sources`, which must include the sources of the drafts.
std::vector<plan::Plan> finish_plans(const Engine& engine, std::vector<DraftPlan> drafts,
                                     std::span<const table::TableSource> sources);

plan::CostBasis cost_basis(const Engine& engine, table::Disposal disposal);

}  // namespace icekeel::engine
