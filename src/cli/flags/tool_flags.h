#pragma once

#include "advisor/tools.h"
#include "cli/flags/analysis_flags.h"

namespace icekeel::cli {

/// The flags that bound the advisor's tools, for `advise` and `mcp`.
struct ToolFlags {
  AnalysisFlags analysis;
  std::vector<std::string> queries;
  bool allows_execution = false;
  bool redacts = false;

  void declare(Flags& flags);
  /// Its tables are chosen again at each call. The flags and the session must outlive it.
  advisor::ToolBackend backend(const Session& session) const;
};

}  // namespace icekeel::cli
