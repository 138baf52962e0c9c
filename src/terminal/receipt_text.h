#pragma once

// Receipts are rendered from their JSON, so a live run and `icekeel receipts` show the same text.

#include "base/json/fwd.h"
#include "terminal/page.h"

namespace icekeel::terminal {

/// How one step ended, and its forecast beside what happened.
void render_outcome(Page& page, const Json& step);

/// A stored receipt, with a line for each step.
void render_receipt(Page& page, const Json& receipt);

}  // namespace icekeel::terminal
