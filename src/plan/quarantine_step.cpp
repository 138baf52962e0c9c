#include "plan/quarantine_step.h"

namespace icekeel::plan {

std::optional<Step> plan_quarantine_step(const analysis::TableAnalysis& analysis) {
  if (!analysis.retention.forbidden.empty() || analysis.limits.forbidden.contains(policy::Action::expire))
    return std::nullopt;
  const std::int64_t records = analysis.quarantine_records_due;
  if (records == 0 || !analysis.table.superseded_by.empty()) return std::nullopt;
  const TableMetadata& metadata = analysis.metadata();
  return Step{
      .table = analysis.table.name,
      .table_uuid = metadata.uuid,
      .location = metadata.location,
      .format_version = metadata.format_version,
      .snapshot_id = metadata.id_text(analysis.snapshot_id),
      .action = policy::Action::expire,
      .summary = fmt::format("No snapshot expires. Process {}: finish any that a run left unfinished, and "
                             "permanently delete the files of those whose wait is over.",
                             counted(records, "quarantine record")),
      .forecast = {.bytes_freed = std::nullopt, .objects_deleted = std::nullopt},
      .thresholds = analysis.thresholds,
      .expiry = ExpiryStep{analysis.retention}};
}

bool is_quarantine_step(const Step& step) {
  return step.expiry && step.expiry->expiry.removed_ids.empty() && step.expiry->expiry.refs_removed.empty();
}

}  // namespace icekeel::plan
