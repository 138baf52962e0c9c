// Diagnoses, plans and repairs tables through the engine, with no command line in between.
//
//     fix_table CATALOG TABLE STATE_FOLDER

#include <fmt/format.h>

#include "engine/apply.h"
#include "engine/diagnose.h"
#include "table/select.h"

namespace {

using namespace icekeel;

bool fix_table(const std::string& catalog, const std::string& name, const std::string& state_folder) {
  const engine::Engine engine({.access = {.catalog = catalog}, .state_folder = state_folder});
  const std::vector tables = {table::select_table(engine.access(), name)};

  for (const diagnosis::Diagnosis& diagnosis : engine::diagnose_tables(engine, tables).tables) {
    for (const diagnosis::Finding& finding : diagnosis.findings)
      fmt::println("{}: {}", finding.id, finding.summary);
  }

  const engine::PreparedPlan prepared = engine::plan_tables(engine, tables);
  for (const plan::Step& step : prepared.plan.steps)
    fmt::println("{}: {}", to_string(step.action), step.summary);

  std::vector<table::TableFailure> failures = prepared.failures;
  if (!prepared.plan.steps.empty()) failures.append_range(engine::apply_plan(engine, prepared).failures);
  for (const table::TableFailure& failure : failures)
    fmt::println(stderr, "{}: {}", failure.table.text, failure.error.what());
  return failures.empty();
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 4) return fix_table(arguments[1], arguments[2], arguments[3]) ? 0 : 1;
  std::fputs("Usage: fix_table CATALOG TABLE STATE_FOLDER\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());  // NOLINT(modernize-use-std-print): it could throw.
  return 1;
}
