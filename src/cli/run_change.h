#pragma once

// What the commands that change a table share: asking first, and saying how it ended.

#include "cli/command.h"
#include "engine/changes/change.h"

namespace icekeel::cli {

/// Confirms a destructive change, and lets any other go ahead.
engine::Approver approver_of(Session& session);

/// Prints the command's whole result, as text or JSON.
void report_change(Session& session, const engine::ChangeResult& result);

}  // namespace icekeel::cli
