#include "cli/flags/analysis_flags.h"

namespace icekeel::cli {

void AnalysisFlags::declare(Flags& flags, const std::string& tables_help) {
  flags.arguments("TABLE", tables, tables_help);
  flags.texts("--exclude", "GLOB", excluded, "Leave these tables out; repeatable");
  flags.texts("--threshold", "NAME=VALUE", thresholds,
              "Override a threshold, such as target-file-size=128MiB; repeatable");
}

void AnalysisFlags::declare_branch(Flags& flags) {
  flags.text("--branch", "NAME", branch, "Work on this branch instead of main");
}

policy::AnalysisOptions AnalysisFlags::options(std::int64_t now_ms) const {
  if (!at.empty() && !branch.empty())
    throw Error(ErrorKind::usage, "--at and --branch exclude each other", "Give one of them.");
  Properties overrides = parse_assignments(thresholds, "--threshold");
  policy::check_threshold_overrides(overrides);
  return {.ref = at, .branch = branch, .threshold_overrides = std::move(overrides), .now_ms = now_ms};
}

std::vector<table::TableSource> AnalysisFlags::select(const Session& session) const {
  return table::select_tables(session.access(), tables, excluded);
}

}  // namespace icekeel::cli
