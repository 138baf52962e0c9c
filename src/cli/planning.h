#pragma once

// From a choice of tables to a plan, for `plan`, `fix` and the single repairs.

#include <optional>
#include <string>
#include <vector>

#include "cli/surveying.h"
#include "health/playbook.h"
#include "table/quarantine/record.h"

namespace icekeel {

/// The flags by which `plan` and `fix` choose steps.
struct ScopeFlags {
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::optional<std::int64_t> budget_bytes;
  std::optional<std::int64_t> settled_for_ms;
  bool includes_managed = false;

  void declare(Flags& flags);
  Scope scope() const;
};

struct PlanRequest {
  SurveyOptions options;
  Scope scope;
  std::optional<std::int64_t> budget_bytes;
  /// Throws for a table that is to be reported as a failure instead of planned. May be empty.
  std::function<void(const Survey&)> check;
  /// For the costs: what becomes of expired files.
  Disposal disposal = Disposal::wait;
};

CostBasis cost_basis(const Session& session, Disposal disposal);

/// A table that fails is reported to `session`, and left out.
Plan make_plan(Session& session, std::span<const TableSource> sources, const PlanRequest& request);

}  // namespace icekeel
