#pragma once

// Receipts are rendered from their JSON, so a live run and `icekeel receipts` show the same text.

#include "base/json/fwd.h"
#include "terminal/page.h"

namespace icekeel::terminal {

/// How one step ended, and its forecast beside what happened.
void render_outcome(Page& page, const Json& step);

/// A stored receipt, with a line for each step.
void render_receipt(Page& page, const Json& receipt);

/// A stored receipt in full: who ran it, and each step's figures.
void render_whole_receipt(Page& page, const Json& receipt);

/// What a step did, or why it did not, in one line.
std::string describe_outcome(const Json& step);

/// The document of `receipts --totals`.
void render_savings(Page& page, const Json& totals);

}  // namespace icekeel::terminal
