#include "cli/tending.h"

#include <algorithm>
#include <ranges>

#include "base/interrupt.h"
#include "cli/repairing.h"
#include "health/saved_plan.h"
#include "health/stored_json.h"

namespace icekeel {
namespace {

/// A plan's surveys are held together, and it grows stale.
constexpr std::size_t tables_per_plan = 100;
constexpr std::int64_t longest_round_ms = hour_ms;

bool is_round_over(std::int64_t start_ms) {
  return is_interrupted() || current_time_ms() - start_ms > longest_round_ms;
}

}  // namespace

Plan Tender::plan_for(std::span<const Watched> tables) {
  PlanRequest request{.options = flags_.options(session_),
                      .check = [](const Survey& survey) { check_writable(survey.table); }};
  request.options.now_ms = current_time_ms();
  if (const auto& budget = session_.policy().budget) {
    const std::string state = state_location(session_);
    const std::int64_t spent = spending_.bytes_since(*typed_location_store(session_.access(), state), state,
                                                     request.options.now_ms - budget->per_ms);
    request.budget_bytes = std::max<std::int64_t>(budget->bytes - spent, 0);
  }
  std::vector<TableSource> all;
  std::vector<TableSource> littered;
  for (const Watched& table : tables) {
    all.push_back(table.source);
    if (has_orphans(table)) littered.push_back(table.source);
  }
  // A listing is dear, so it is made only where the last one found something.
  request.scope.actions.erase(Action::orphans);
  Plan plan = plan_with_leftovers(session_, all, request);
  request.scope.actions = {Action::orphans};
  if (!littered.empty()) plan.append(make_plan(session_, littered, request));
  return plan;
}

void Tender::log_new_notes(const Plan& plan, std::span<const Watched> tables) {
  for (const Watched& table : tables) {
    const std::string key = key_of(table.source.name);
    std::string text;
    for (const PlanNote& note : plan.notes) text += key_of(note.table) == key ? " " + note.message : "";
    if (std::exchange(notes_[key], text) != text && !text.empty())
      session_.streams().log(table.source.name.text + ":" + text);
  }
}

void Tender::repair(const Watched& table, Plan plan) {
  const TableName& name = table.source.name;
  const std::int64_t now_ms = current_time_ms();
  const std::int64_t for_ms = std::min(table.upkeep.open_for_ms(now_ms), longest_round_ms);
  if (plan.steps.empty() || for_ms == 0) return schedule_.put_off(table, now_ms);
  if (session_.is_dry_run()) {
    for (const Step& step : plan.steps)
      session_.streams().log(fmt::format("{}: a dry run; it would: {}", name.text, step.summary));
    return schedule_.record(table, /*has_failed=*/false, now_ms);
  }
  const auto load = [&](const Step&) { return load_table(table.source, session_.access()); };
  const Table current = load_table(table.source, session_.access());
  const auto lease = Lease::try_take(current, lease_length_ms(session_));
  if (!lease) {
    session_.access().events.trace(fmt::format("{}: another run holds its lease", name.text));
    return schedule_.put_off(table, now_ms);
  }
  const bool takes_orphans = std::ranges::contains(plan.steps, Action::orphans, &Step::action);
  std::string id = plan_id(plan);
  const Json receipt = carry_out_quietly(session_, {"serve", std::move(plan), std::move(id), load},
                                         {.max_duration_ms = for_ms, .lease = lease.get()});
  for (const Json& step : receipt.at("steps")) {
    const bool has_reason = step.at("status") != "done" && has_member(step, "reason");
    session_.streams().log(fmt::format("{}: {} {}: {}", name.text, text_at(step, "action"),
                                       text_at(step, "status"),
                                       text_at(step, has_reason ? "reason" : "summary")));
  }
  schedule_.record(table, !session_.take_failures().empty(), current_time_ms());
  fleet_.mark_changed(name, takes_orphans);
}

void Tender::run_round() {
  const std::int64_t start_ms = current_time_ms();
  const std::vector<Watched> due = schedule_.due(*fleet_.state(), start_ms);
  for (const auto tables : std::views::chunk(due, tables_per_plan)) {
    if (is_round_over(start_ms)) return;
    plan_and_repair(tables, start_ms);
  }
}

void Tender::plan_and_repair(std::span<const Watched> tables, std::int64_t start_ms) {
  Plan whole;
  try {
    whole = plan_for(tables);
  } catch (const std::exception&) {
    session_.take_failures();
    for (const Watched& table : tables) schedule_.record(table, /*has_failed=*/true, start_ms);
    throw;
  }
  log_new_notes(whole, tables);
  std::set<std::string> unplanned;
  for (const Failure& failure : session_.take_failures())
    unplanned.insert(key_of(failure.table.value_or(TableName())));
  for (const Watched& table : tables) {
    if (is_round_over(start_ms)) return;
    const std::string key = key_of(table.source.name);
    Plan own;
    for (const Step& step : whole.steps) {
      if (key_of(step.table) == key && table.upkeep.actions.contains(step.action)) own.steps.push_back(step);
    }
    try {
      unplanned.contains(key) ? schedule_.record(table, /*has_failed=*/true, start_ms)
                              : repair(table, std::move(own));
    } catch (const std::exception&) {
      session_.streams().report(current_error(), table.source.name.text);
      session_.take_failures();
      schedule_.record(table, /*has_failed=*/true, current_time_ms());
    }
  }
}

}  // namespace icekeel
