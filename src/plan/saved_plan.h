#pragma once

// A plan as a file, to be applied later. docs/reference/stored-formats.md describes the format.

#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"

namespace icekeel::plan {

/// How the planning run reached its tables. It holds no secrets.
struct PlanOrigin {
  /// The run's `--catalog`; empty for the default.
  std::string catalog;
  /// The run's `--remap` rules, as OLD=NEW.
  std::vector<std::string> remaps;
  /// The run's working directory, which relative paths start from.
  std::string folder;
  /// The catalog's address, however the catalog was named. Only an advisor's proposal has it.
  std::string place;
};

/// A plan that was read from a file, with its id and origin.
struct SavedPlan {
  std::string id;
  /// Each step's specs have only their ids, until `bind_specs`.
  Plan plan;
  PlanOrigin origin;

  /// The plan without its partitions, whose keys cannot be shown without the table.
  Plan outline() const;
};

/// A hash of the steps as they are saved. The same tables in the same state give the same id.
std::string plan_id(const Plan& plan);

std::string format_saved_plan(const Plan& plan, const PlanOrigin& origin);
/// Throws unless the steps still hash to the plan's id.
SavedPlan parse_saved_plan(std::string_view text);

/// Fills in the step's specs from its table. Partitions of a spec that the table has since dropped are left
/// out, since none of their files can be live.
void bind_specs(Step& step, const TableMetadata& metadata);

}  // namespace icekeel::plan
