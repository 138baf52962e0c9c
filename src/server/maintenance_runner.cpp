#include "server/maintenance_runner.h"

#include <algorithm>
#include <ranges>

#include "base/cancellation.h"
#include "engine/apply.h"
#include "engine/receipts/store.h"

namespace icekeel::server {
namespace {

/// All of a plan's analyses are in memory at once, and a long plan goes stale.
constexpr std::size_t tables_per_plan = 100;
constexpr std::int64_t max_round_ms = hour_ms;

bool is_round_over(std::int64_t start_ms) {
  return is_cancelled() || current_time_ms() - start_ms > max_round_ms;
}

}  // namespace

engine::PreparedPlan MaintenanceRunner::plan_for(std::span<const telemetry::WatchedTable> tables) {
  engine::PlanRequest request{.options = options_, .check = engine::require_writable};
  request.options.now_ms = current_time_ms();
  if (const auto& budget = engine_.policy().budget) {
    const std::int64_t spent = budget_usage_.bytes_since(engine::open_state_folder(engine_),
                                                         request.options.now_ms - budget->per_ms);
    request.budget_bytes = std::max<std::int64_t>(budget->bytes - spent, 0);
  }
  std::vector<table::TableSource> all;
  std::vector<table::TableSource> with_orphans;
  for (const telemetry::WatchedTable& table : tables) {
    all.push_back(table.source);
    if (has_orphans(table)) with_orphans.push_back(table.source);
  }
  // A listing is expensive, so it is made only where the last storage scan found something.
  request.scope.actions.erase(policy::Action::orphans);
  engine::PreparedPlan prepared = engine::plan_tables(engine_, all, request);
  if (with_orphans.empty()) return prepared;
  request.scope.actions = {policy::Action::orphans};
  engine::PreparedPlan scans = engine::plan_tables(engine_, with_orphans, request);
  prepared.plan.append(std::move(scans.plan));
  prepared.failures.append_range(scans.failures);
  return prepared;
}

void MaintenanceRunner::log_new_notes(const plan::Plan& plan,
                                      std::span<const telemetry::WatchedTable> tables) {
  for (const telemetry::WatchedTable& table : tables) {
    const table::TableName& name = table.source.name;
    std::string text;
    for (const plan::PlanNote& note : plan.notes) text += note.table == name ? " " + note.message : "";
    if (std::exchange(notes_[name], text) != text && !text.empty()) log_.info(name.text + ":" + text);
  }
}

void MaintenanceRunner::repair(const telemetry::WatchedTable& table, const engine::PreparedPlan& prepared) {
  const table::TableName& name = table.source.name;
  const std::vector<plan::Step>& steps = prepared.plan.steps;
  const std::int64_t now_ms = current_time_ms();
  const std::int64_t for_ms = std::min(table.maintenance.open_for_ms(now_ms), max_round_ms);
  if (for_ms == 0)
    return schedule_.postpone(table, {"window", "Its maintenance window closed before its turn."}, now_ms);
  if (steps.empty())
    return schedule_.postpone(table, {"plan", "Its plan has no step to run now." + notes_[name]}, now_ms);
  if (engine_.is_dry_run()) {
    for (const plan::Step& step : steps)
      log_.info(fmt::format("{}: a dry run; it would: {}", name.text, step.summary));
    schedule_.record(table, /*has_failed=*/false, now_ms);
    return schedule_.explain(table, {"dry-run", "This server is a dry run, so it only logs the repair."});
  }
  const auto lease =
      maintain::Lease::try_take(prepared.load(steps.front()), engine::lease_length_ms(engine_));
  if (!lease) {
    engine_.events().trace(fmt::format("{}: another run holds its lease", name.text));
    return schedule_.postpone(table, {"lease", "Another run holds its lease."}, now_ms);
  }
  schedule_.explain(table, {"repairing", "It is being repaired now."});
  const engine::ApplyResult result = engine::apply_plan(
      engine_, prepared, {.command = "serve", .max_duration_ms = for_ms, .lease = lease.get()});
  for (const table::TableFailure& failure : result.failures) log_.error(failure.error, name.text);
  for (const auto& [step, outcome] : std::views::zip(steps, result.receipt.outcomes)) {
    const maintain::StepResult& ended = outcome.result;
    log_.info(fmt::format(
        "{}: {} {}: {}", name.text, to_string(step.action), to_string(ended.status),
        ended.status == maintain::StepStatus::done || ended.reason.empty() ? step.summary : ended.reason));
  }
  schedule_.record(table, /*has_failed=*/!result.failures.empty(), current_time_ms());
  fleet_.mark_changed(name, std::ranges::contains(steps, policy::Action::orphans, &plan::Step::action));
}

void MaintenanceRunner::plan_and_repair(std::span<const telemetry::WatchedTable> tables,
                                        std::int64_t start_ms) {
  engine::PreparedPlan whole;
  try {
    whole = plan_for(tables);
  } catch (const std::exception&) {
    std::vector<table::TableFailure> failures;
    for (const telemetry::WatchedTable& table : tables) {
      schedule_.record(table, /*has_failed=*/true, start_ms);
      failures.push_back({table.source.name, current_error()});
    }
    engine::record_failures(engine_, "serve", failures);
    throw;
  }
  for (const table::TableFailure& failure : whole.failures) log_.error(failure.error, failure.table.text);
  engine::record_failures(engine_, "serve", whole.failures);
  log_new_notes(whole.plan, tables);
  for (const telemetry::WatchedTable& table : tables) {
    if (is_round_over(start_ms)) return;
    const table::TableName& name = table.source.name;
    const auto is_allowed = [&](const plan::Step& step) {
      return step.table == name && table.maintenance.actions.contains(step.action);
    };
    try {
      std::ranges::contains(whole.failures, name, &table::TableFailure::table)
          ? schedule_.record(table, /*has_failed=*/true, start_ms)
          : repair(table, engine::part_of(whole, is_allowed));
    } catch (const std::exception&) {
      const table::TableFailure failure{name, current_error()};
      log_.error(failure.error, name.text);
      engine::record_failures(engine_, "serve", {&failure, 1});
      schedule_.record(table, /*has_failed=*/true, current_time_ms());
    }
  }
}

void MaintenanceRunner::run_round() {
  const std::int64_t start_ms = current_time_ms();
  const std::vector<telemetry::WatchedTable> due = schedule_.due(*fleet_.state(), start_ms);
  for (const auto tables : std::views::chunk(due, tables_per_plan)) {
    if (is_round_over(start_ms)) return;
    plan_and_repair(tables, start_ms);
  }
}

}  // namespace icekeel::server
