#pragma once

#include "cli/flags/analysis_flags.h"
#include "engine/apply.h"

namespace icekeel::cli {

/// The flags that say how a plan is run.
struct RunFlags {
  std::optional<std::int64_t> max_duration_ms;
  std::optional<std::int64_t> top;
  bool no_quarantine = false;
  std::string quarantine_to;
  bool includes_foreign = false;
  std::string file_list;

  void declare(Flags& flags);
  /// Declares the quarantine flags, for the commands that remove files.
  void declare_quarantine(Flags& flags);
  /// `command` is the name of the running command.
  engine::ApplyOptions options(std::string_view command) const;
};

/// The flags of a command that plans and runs at once.
struct RepairFlags {
  AnalysisFlags analysis;
  bool all = false;
  RunFlags run;

  void declare(Flags& flags);
};

/// Parses an age, or a timestamp, which it converts to an age at `now_ms`.
std::int64_t parse_older_than(const std::string& text, std::int64_t now_ms);

}  // namespace icekeel::cli
