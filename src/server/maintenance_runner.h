#pragma once

#include "engine/plan.h"
#include "server/budget_usage.h"
#include "server/log.h"
#include "server/schedule.h"

namespace icekeel {

/// The unattended repairs of `serve`. One thread runs it. The fleet and the schedule must outlive it.
class MaintenanceRunner {
 public:
  MaintenanceRunner(Engine engine, AnalysisOptions options, Fleet& fleet, Schedule& schedule, ServerLog log)
      : engine_(std::move(engine)), options_(std::move(options)), fleet_(fleet), schedule_(schedule), log_(std::move(log)) {}

  /// Plans for the tables that are due, within what is left of the budget, and repairs them in turn.
  void run_round();

 private:
  void plan_and_repair(std::span<const WatchedTable> tables, std::int64_t start_ms);
  PreparedPlan plan_for(std::span<const WatchedTable> tables);
  void log_new_notes(const Plan& plan, std::span<const WatchedTable> tables);
  void repair(const WatchedTable& table, const PreparedPlan& prepared);

  Engine engine_;
  AnalysisOptions options_;
  Fleet& fleet_;
  Schedule& schedule_;
  ServerLog log_;
  BudgetUsage budget_usage_;
  /// By table: what its last plan left undone.
  std::map<TableName, std::string> notes_;
};

}  // namespace icekeel
