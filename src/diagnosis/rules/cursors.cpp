#include "table/history/cursors.h"

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_lagging_cursors(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  for (const table::Cursor& cursor : input.diagnosis.cursors) {
    const std::int64_t lag_ms = analysis.now_ms - cursor.unread_since_ms.value_or(analysis.now_ms);
    const bool is_stuck = !cursor.problem.empty();
    if (!is_stuck && (cursor.unread_commits == 0 || lag_ms < analysis.thresholds.cursor_lag_ms)) continue;
    findings.push_back(
        {"lagging-cursor",
         is_stuck ? Severity::high : Severity::medium,
         is_stuck
             ? fmt::format("The cursor '{}' cannot go on: {}.", cursor.name, cursor.problem)
             : fmt::format("The cursor '{}' has not read {}, the first of them from {} ago.", cursor.name,
                           counted(cursor.unread_commits, "commit"), format_duration(lag_ms)),
         is_stuck
             ? "Bring its reader back in line with the table, and then move it with `icekeel cursor set`."
             : "Expiry keeps every snapshot that it has not read, so storage grows. Restart its reader; or, "
               "if "
               "that is gone for good, remove it with `icekeel cursor drop`.",
         {{"cursor", cursor.name},
          {"snapshot_id", or_null(analysis.metadata().id_text(cursor.snapshot_id))},
          {"unread_commits", is_stuck ? Json() : Json(cursor.unread_commits)},
          {"lag_ms", is_stuck ? Json() : Json(lag_ms)}},
         table_command(input, "cursor list", {})});
  }
}

}  // namespace icekeel::diagnosis
