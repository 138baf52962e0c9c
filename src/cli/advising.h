#pragma once

// What `advise`, `mcp` and `approve` share.

#include "advisor/tools.h"
#include "cli/surveying.h"

namespace icekeel {

struct ToolFlags {
  SurveyFlags survey;
  bool allows_execution = false;
  bool redacts = false;

  void declare(Flags& flags);
};

/// In the state folder. `command` is the one that is running.
Gate open_gate(const Session& session, std::string_view command);

/// Over the tables that the flags choose, as they are at each call. The arguments must outlive it.
Clinic open_clinic(Session& session, const ToolFlags& flags);

/// Its plan without the partitions, whose keys cannot be spelled without the table.
Plan outline_of(const SavedPlan& saved);

/// For a person who is to approve it: its id, its catalog and its steps.
std::string proposal_text(const Screen& screen, const SavedPlan& saved);

}  // namespace icekeel
