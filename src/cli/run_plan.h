#pragma once

// What the repair commands share: showing a plan, asking, running it, and saying how it went.

#include "cli/command.h"
#include "cli/confirm.h"
#include "cli/flags/repair_flags.h"

namespace icekeel::cli {

/// What a command shows and does before its plan, under the same question.
struct PlanPrelude {
  /// More members for the JSON document.
  Json members = Json::object();
  /// These two are empty if there is nothing to do first. `run` may drop steps from the plan.
  Preview preview;
  std::function<void(engine::PreparedPlan&, Json& members)> run;
};

/// Prints the command's whole result, as text or JSON. `top` is the number of partitions to show of each
/// step.
void run_plan(Session& session, engine::PreparedPlan prepared, engine::ApplyOptions options,
              std::optional<std::int64_t> top, PlanPrelude prelude = {});

void plan_and_run(Session& session, std::string_view command, const RepairFlags& flags,
                  engine::PlanRequest request);

/// Runs the command that is named after `action`. A table on which the action is not allowed is a failure.
void run_single_repair(Session& session, policy::Action action, const RepairFlags& flags,
                       policy::AnalysisOptions options, std::optional<std::int64_t> settled_for_ms = {});

}  // namespace icekeel::cli
