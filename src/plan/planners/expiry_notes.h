#pragma once

// What a plan tells its reader of an expiry.

#include <string>
#include <vector>

#include "plan/planners/expire.h"

namespace icekeel::plan {

constexpr std::string_view why_flink_needs_all_history =
    "On version 3, a Flink sink fails at its next deletion vector if the oldest snapshot names an expired "
    "parent, "
    "and a REST catalog cannot be told to forget one. Release the job once it is gone, or runs an Iceberg "
    "without "
    "that fault.";

/// What is given up, and which refs decide that.
std::vector<std::string> explain_expiry(const analysis::TableAnalysis& analysis, const Expiry& expiry);

/// What writers' marks and staged writes keep past its age, and how to release it.
std::vector<std::string> explain_held(const analysis::TableAnalysis& analysis, const Expiry& expiry);

/// For an expiry that removes nothing: why, and the flag that would make it act.
std::string explain_no_expiry(const analysis::TableAnalysis& analysis);

/// The ids for `expire --release`.
std::string release_ids(const std::vector<HoldingMark>& marks);
std::string release_ids(const std::vector<std::int64_t>& snapshots);

/// What another engine's search for orphans would delete, and ours spares; empty if nothing is known.
std::string at_risk_from_engines(const analysis::TableAnalysis& analysis);

}  // namespace icekeel::plan
