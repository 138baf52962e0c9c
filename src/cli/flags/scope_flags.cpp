#include "cli/flags/scope_flags.h"

namespace icekeel::cli {

void ScopeFlags::declare(Flags& flags) {
  flags.list("--only", "ACTIONS", only,
             "Include only these actions: expire-rows, compact, compact-deletes, compact-manifests, analyze, "
             "expire, orphans");
  flags.list("--skip", "ACTIONS", skip, "Leave out these actions");
  flags.size("--budget", budget_bytes,
             "Rewrite at most this much data, choosing the work that gains most per byte");
  flags.age("--settled-for", settled_for_ms, "Skip partitions that were written to within this time");
  flags.toggle("--include-managed", includes_managed,
               "Also do the work that a Glue optimizer or S3 Tables already does");
}

plan::Scope ScopeFlags::scope() const {
  plan::Scope scope{.settled_for_ms = settled_for_ms, .includes_managed = includes_managed};
  if (!only.empty()) scope.actions.clear();
  for (const std::string& name : only) scope.actions.insert(policy::parse_action(name, "--only"));
  for (const std::string& name : skip) scope.actions.erase(policy::parse_action(name, "--skip"));
  return scope;
}

}  // namespace icekeel::cli
