#pragma once

// What the repair commands share: showing a plan, asking, running it, and saying how it went.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "cli/command.h"
#include "cli/planning.h"
#include "repair/storage/lease.h"

namespace icekeel {

/// How a plan is run.
struct RunFlags {
  std::optional<std::int64_t> max_duration_ms;
  std::optional<std::int64_t> top;
  bool no_quarantine = false;
  std::string quarantine_to;
  /// From `parse_task_result`.
  std::vector<Json> task_results;
  bool includes_foreign = false;
  /// For a caller that holds the lease of the plan's one table.
  const Lease* lease = nullptr;

  void declare(Flags& flags);
  /// For the commands that take files out of storage.
  void declare_quarantine(Flags& flags);
};

struct PlanRun {
  /// The command's name.
  std::string_view command;
  Plan plan;
  std::string plan_id;
  /// A step's table as it now is.
  std::function<Table(const Step&)> load;
  /// By step: more keys for its JSON, should the plan not be run.
  std::map<std::size_t, Json> previews;
};

/// Prints the command's whole result, as text or JSON, and leaves a receipt if any step is run.
ExitStatus run_plan(Session& session, const PlanRun& run, const RunFlags& flags);

/// For a plan that has been approved in another way. Asks nothing, prints nothing, and returns its receipt.
Json carry_out_quietly(Session& session, const PlanRun& run, const RunFlags& flags);

/// The flags of a command that plans and runs at once.
struct RepairFlags {
  SurveyFlags survey;
  bool all = false;
  RunFlags run;

  void declare(Flags& flags);
};

/// The plan, with a step for each table whose quarantine needs work that no other step would do. The request
/// must have a `check`.
Plan plan_with_leftovers(Session& session, std::span<const TableSource> sources, const PlanRequest& request);

ExitStatus plan_and_run(Session& session, std::string_view command, const RepairFlags& flags,
                        PlanRequest request);

/// For the command of that action's name. A table that it cannot be done to is a failure.
ExitStatus run_single_repair(Session& session, Action action, const RepairFlags& flags, SurveyOptions options,
                             std::optional<std::int64_t> settled_for_ms = {});

/// An age, or an instant as its age now.
std::int64_t parse_older_than(const std::string& text, std::int64_t now_ms);

/// What becomes of expired files.
Disposal disposal_of(const RunFlags& flags);

/// `ICEKEEL_LEASE_MS`, or the default.
std::int64_t lease_length_ms(const Session& session);

/// --state, or the user's state folder. Throws if there is neither.
std::string state_location(const Session& session);

}  // namespace icekeel
