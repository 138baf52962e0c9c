#pragma once

// The plan notes that explain a snapshot expiry.

#include <string>
#include <vector>

#include "plan/planners/expire.h"

namespace icekeel::plan {

constexpr std::string_view why_flink_needs_all_history =
    "On format version 3, a Flink sink fails at its next deletion vector if the oldest snapshot names an "
    "expired parent, and a REST catalog cannot clear that parent id. Release the job once it is retired, or "
    "runs an Iceberg version without that bug.";

/// Notes on the history that is lost, and on the refs that affect the expiry.
std::vector<std::string> explain_expiry(const analysis::TableAnalysis& analysis, const Expiry& expiry);

/// Notes on the snapshots that writer marks and staged writes keep past the retention, and how to release
/// them.
std::vector<std::string> explain_held(const analysis::TableAnalysis& analysis, const Expiry& expiry);

/// For an expiry that removes nothing: why, and the flag that would make it act.
std::string explain_no_expiry(const analysis::TableAnalysis& analysis);

/// The ids for `expire --release`.
std::string release_ids(const std::vector<HoldingMark>& marks);
std::string release_ids(const std::vector<std::int64_t>& snapshots);

/// Describes the files that another engine's orphan removal would delete, but icekeel keeps; empty if none
/// are known.
std::string at_risk_from_engines(const analysis::TableAnalysis& analysis);

}  // namespace icekeel::plan
