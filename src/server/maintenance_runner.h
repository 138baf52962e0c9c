#pragma once

#include "engine/plan.h"
#include "server/budget_usage.h"
#include "server/log.h"
#include "server/schedule.h"

namespace icekeel::server {

/// Runs the unattended repairs of `serve`, on one thread. The fleet and the schedule must outlive it.
class MaintenanceRunner {
 public:
  MaintenanceRunner(engine::Engine engine, policy::AnalysisOptions options, telemetry::Fleet& fleet,
                    Schedule& schedule, ServerLog log)
      : engine_(std::move(engine)),
        options_(std::move(options)),
        fleet_(fleet),
        schedule_(schedule),
        log_(std::move(log)) {}

  /// Plans for the tables that are due, within what is left of the budget, and repairs them in turn.
  void run_round();

 private:
  void plan_and_repair(std::span<const telemetry::WatchedTable> tables, std::int64_t start_ms);
  engine::PreparedPlan plan_for(std::span<const telemetry::WatchedTable> tables);
  void log_new_notes(const plan::Plan& plan, std::span<const telemetry::WatchedTable> tables);
  void repair(const telemetry::WatchedTable& table, const engine::PreparedPlan& prepared);

  engine::Engine engine_;
  policy::AnalysisOptions options_;
  telemetry::Fleet& fleet_;
  Schedule& schedule_;
  ServerLog log_;
  BudgetUsage budget_usage_;
  /// For each table, the notes of its last plan.
  std::map<table::TableName, std::string> notes_;
};

}  // namespace icekeel::server
