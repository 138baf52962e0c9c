#pragma once

// The sentences that the terminal and the report both show.

#include "layout/advice.h"

namespace icekeel::layout {

/// "26%", "4.1%" or "0.03%".
std::string format_share(double share);
/// "3 queries", "3 queries, or 2 hours", or "never".
std::string describe_payback(const Candidate& candidate);
/// "Recommended: a sort by day." or "Leave it alone.", and then why.
std::string describe_verdict(const Advice& advice);
/// What the log held, and then a line for each reason that something was left out.
std::vector<std::string> describe_log(const Advice& advice);
/// Labelled sentences on what the recommended layout costs and saves. Empty if there is none.
std::vector<std::pair<std::string_view, std::string>> describe_gain(const Advice& advice);

}  // namespace icekeel::layout
