#include "maintain/receipt.h"

#include <algorithm>

#include "base/random.h"
#include "plan/plan_json.h"
#include "plan/quarantine_step.h"

namespace icekeel::maintain {
namespace {

/// "20260131T054114250Z".
std::string compact_instant(std::int64_t epoch_ms) {
  std::string text = format_timestamp(divide_down(epoch_ms, second_ms), 1);
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return fmt::format("{}{:03}Z", text, remainder_down(epoch_ms, second_ms));
}

/// A plan forecasts the files that are eventually deleted. Only the run knows whether they are quarantined
/// first.
void add_quarantine(const plan::Step& step, const StepOutcome& outcome, Json& json) {
  // A purge quarantines nothing.
  const bool waits = outcome.uses_quarantine && !plan::is_quarantine_step(step);
  json["forecast"]["objects_quarantined"] = waits ? or_null(step.forecast.objects_deleted) : Json(0);
  json["forecast"]["bytes_quarantined"] = waits ? or_null(step.forecast.bytes_freed) : Json(0);
  json["actual"]["objects_quarantined"] = outcome.result.objects_quarantined;
  json["actual"]["bytes_quarantined"] =
      outcome.result.details->value("quarantine", Json::object()).value("bytes", Json(0));
}

}  // namespace

StepStatus Receipt::status() const {
  StepStatus worst = StepStatus::done;
  for (const StepOutcome& outcome : outcomes) worst = std::max(worst, outcome.result.status);
  return worst;
}

std::string new_receipt_id(std::int64_t now_ms) {
  return fmt::format("{}-{:08x}", compact_instant(now_ms), random_bits() >> 32);
}

Receipt start_receipt(const plan::Plan& plan, std::string plan_id, std::string command, std::int64_t now_ms) {
  return {.id = new_receipt_id(now_ms),
          .plan_id = std::move(plan_id),
          .command = std::move(command),
          .started_ms = now_ms,
          .outcomes = std::vector<StepOutcome>(plan.steps.size())};
}

Json to_json(const plan::Step& step, const StepOutcome& outcome) {
  const StepResult& result = outcome.result;
  Json json = to_json(step);
  if (result.status == StepStatus::planned) return json;
  json["status"] = to_string(result.status);
  json["reason"] = result.reason.empty() ? Json() : Json(result.reason);
  json["actual"] = to_json(result.actual);
  add_quarantine(step, outcome, json);
  if (result.details->contains("rows_removed"))
    json["actual"]["rows_removed"] = result.details->at("rows_removed");
  // A step that found nothing to do has counted nothing, and has certainly removed and added none.
  for (const auto& [key, value] : json["forecast"].items()) {
    if ((key.ends_with("_removed") || key.ends_with("_added")) && !json["actual"].contains(key))
      json["actual"][key] = result.status == StepStatus::unknown ? Json() : Json(0);
  }
  json["remarks"] = result.notes;
  json["snapshots_committed"] = Json::array();
  for (const std::int64_t id : result.snapshot_ids) json["snapshots_committed"].push_back(std::to_string(id));
  json["duration_ms"] = outcome.duration_ms;
  json.update(*result.details);
  return json;
}

Json to_json(const plan::Plan& plan, const Receipt& receipt) {
  Json steps = Json::array();
  for (std::size_t i = 0; i < plan.steps.size(); ++i)
    steps.push_back(to_json(plan.steps[i], receipt.outcomes[i]));
  Json json = {{"plan_id", receipt.plan_id},
               {"receipt_id", receipt.id},
               {"command", receipt.command},
               {"started_at", instant_json(receipt.started_ms)},
               {"finished_at", instant_json(receipt.finished_ms)},
               {"steps", std::move(steps)},
               {"notes", to_json(plan.notes)}};
  if (!plan.cost_assumptions.empty()) json["cost_assumptions"] = plan.cost_assumptions;
  return json;
}

}  // namespace icekeel::maintain
