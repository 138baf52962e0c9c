#include <algorithm>

#include "base/calendar.h"
#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {
namespace {

/// A restarted job commits under a new id.
bool has_successor(const analysis::WriterProfile& profile,
                   const std::vector<analysis::WriterProfile>& writers) {
  return std::ranges::any_of(writers, [&](const analysis::WriterProfile& other) {
    // A batch engine also runs one-off jobs, so a single commit by one does not show that it has replaced the
    // writer.
    const std::int64_t enough_commits = analysis::interval_setting(other.writer) ? 1 : 3;
    const bool adds_rows_regularly =
        other.cadence.commits >= enough_commits && other.cadence.added.files >= enough_commits;
    return adds_rows_regularly && other.writer.engine == profile.writer.engine &&
           other.cadence.first_ms > profile.cadence.last_ms;
  });
}

bool has_stopped(const analysis::TableAnalysis& analysis, const analysis::Cadence& cadence) {
  const policy::Thresholds& limits = analysis.thresholds;
  if (cadence.commits < std::max<std::int64_t>(limits.trickle_commits, 2)) return false;
  // A burst of commits, such as a backfill, is not a schedule.
  if (*cadence.last_ms - *cadence.first_ms < limits.stale_after_ms / 12) return false;
  const std::int64_t silence_ms = analysis.now_ms - *cadence.last_ms;
  return silence_ms > limits.stale_after_ms && silence_ms / 2 > *cadence.max_interval_ms &&
         silence_ms / 5 > *cadence.median_interval_ms;
}

}  // namespace

void find_stale_writers(const RuleInput& input, Findings& findings) {
  if (!input.analysis.is_current()) return;
  const std::vector<analysis::WriterProfile>& writers = input.diagnosis.commits.writers;
  for (const analysis::WriterProfile& profile : writers) {
    const analysis::Cadence& cadence = profile.cadence;
    if (!has_stopped(input.analysis, cadence) || has_successor(profile, writers)) continue;
    findings.push_back(
        {"stale-writer",
         Severity::medium,
         fmt::format("No rows have come from {} since {}, though its commits used to be {} apart.",
                     describe(profile.writer), format_minute(*cadence.last_ms),
                     format_duration(*cadence.median_interval_ms)),
         "Check that the job is running and that its source has data. Maintenance and empty commits do not "
         "count here, though they make the table look fresh in other tools.",
         {{"engine", profile.writer.engine},
          {"job", analysis::job_json(profile.writer)},
          {"last_changed_at", instant_json(cadence.last_ms)},
          {"median_interval_ms", *cadence.median_interval_ms}},
         inspect_command(input, "snapshots")});
  }
}

}  // namespace icekeel::diagnosis
