#include "repair/leftovers.h"

#include <algorithm>

#include "repair/storage/removal.h"

namespace icekeel {

std::optional<Step> plan_leftovers(const Survey& survey) {
  if (!survey.retention.forbidden.empty() || survey.limits.forbidden.contains(Action::expire))
    return std::nullopt;
  const auto needs_work = [&](const QuarantineRecord& record) {
    return record.state != RecordState::held || record.purge_after_ms <= survey.now_ms;
  };
  const auto records = std::ranges::count_if(read_records(survey.table).records, needs_work);
  if (records == 0) return std::nullopt;
  const TableMetadata& metadata = survey.metadata();
  return Step{.table = survey.table.name,
              .table_uuid = metadata.uuid,
              .location = metadata.location,
              .format_version = metadata.format_version,
              .snapshot_id = metadata.id_text(survey.snapshot_id),
              .action = Action::expire,
              .summary = fmt::format("No snapshot expires. Finish or purge {}.",
                                     counted(records, "quarantine record")),
              .forecast = {.bytes_freed = std::nullopt, .objects_deleted = std::nullopt},
              .thresholds = survey.thresholds,
              .expiry = ExpiryStep{survey.retention}};
}

bool is_only_leftovers(const Step& step) {
  return step.expiry && step.expiry->expiry.removed_ids.empty() && step.expiry->expiry.refs_removed.empty();
}

StepResult run_leftovers(const Table& table, const RepairContext& context) {
  StepResult result;
  add_removal(tend_quarantine(table, context), result);
  return result;
}

}  // namespace icekeel
