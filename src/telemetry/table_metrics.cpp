#include "telemetry/table_metrics.h"

#include <algorithm>
#include <chrono>

#include "base/cancellation.h"
#include "format/history.h"
#include "maintain/storage/orphans.h"
#include "maintain/storage/removal/quarantine.h"
#include "plan/table_plan.h"
#include "table/replica_mark.h"

namespace icekeel::telemetry {
namespace {

std::optional<Spread> spread_of_files(const analysis::ManifestStats& stats,
                                      std::int64_t table::Tally::* figure) {
  const std::int64_t files = std::ssize(stats.data_files) + std::ssize(stats.delete_files);
  if (files == 0) return std::nullopt;
  Spread spread{.least = INT64_MAX};
  const auto add = [&](const table::Tally& file) {
    spread = {std::min(spread.least, file.*figure), std::max(spread.most, file.*figure),
              spread.mean + file.*figure};
  };
  for (const analysis::DataFileStats& file : stats.data_files) add(file.tally());
  for (const analysis::DeleteFileStats& file : stats.delete_files) add(file.tally);
  spread.mean /= files;
  return spread;
}

Backlog backlog_of(const plan::Plan& plan) {
  Backlog backlog{.bytes = plan.bytes_read()};
  for (const plan::Step& step : plan.steps) {
    if (step.action != policy::Action::orphans) backlog.actions.insert(step.action);
    for (const auto& change : {step.forecast.data_files, step.forecast.delete_files, step.forecast.manifests})
      backlog.files_saved += change ? change->removed - change->added : 0;
  }
  return backlog;
}

void add_deletions(const analysis::TableAnalysis& analysis, TableMetrics& metrics) {
  const auto is_due_at = [&](std::int64_t due_ms) {
    metrics.deletion_due_ms = std::min(metrics.deletion_due_ms.value_or(due_ms), due_ms);
  };
  const diagnosis::StorageSection& storage = metrics.diagnosis.storage;
  // However old, a snapshot is not due until enough newer ones have come.
  std::map<std::int64_t, std::int64_t> displaced_ms;
  const auto chain = ancestors(analysis.metadata(), analysis.snapshot());
  for (std::int64_t kept = storage.retention.min_snapshots, i = kept; i < std::ssize(chain); ++i)
    displaced_ms[chain[i]->id] = chain[i - kept]->timestamp_ms;
  for (const std::int64_t id : storage.expiry ? storage.expiry->removed_ids : std::vector<std::int64_t>())
    is_due_at(std::max(
        displaced_ms[id],
        analysis.ages.left_ms[analysis.metadata().snapshot_positions.at(id)] + storage.retention.max_age_ms));
  try {
    const table::Records found = table::read_records(analysis.table);
    std::int64_t bytes = 0;
    for (const table::QuarantineRecord& record : found.records) {
      bytes += table::tally_of(table::held_files(analysis.table, record)).bytes;
      is_due_at(record.purge_after_ms);
      if (record.state == table::RecordState::held && record.purge_after_ms > analysis.now_ms) continue;
      metrics.backlog.actions.insert(policy::Action::expire);
      if (record.action == to_string(policy::Action::orphans))
        metrics.backlog.actions.insert(policy::Action::orphans);
    }
    if (found.unreadable.empty()) metrics.quarantined_bytes = bytes;
  } catch (const Error&) {
    check_cancelled();  // Otherwise the figure stays unknown, since a read-only user may not be allowed to
                        // list.
  }
}

}  // namespace

TableMetrics measure_table(analysis::TableAnalysis analysis, const Invocation& invocation,
                           engine::Planner* planner) {
  const Snapshot* head = analysis.snapshot();
  TableMetrics metrics{.diagnosis = diagnosis::diagnose(analysis, invocation),
                       .draft = planner != nullptr ? planner->draft(analysis) : engine::DraftPlan(),
                       .folders = table::folders_of(analysis.table),
                       .analyzed_ms = analysis.now_ms,
                       .file_records = spread_of_files(analysis.stats, &table::Tally::records),
                       .file_bytes = spread_of_files(analysis.stats, &table::Tally::bytes),
                       .summary = head != nullptr ? head->summary : Properties(),
                       .is_replica = table::is_replica(analysis.metadata())};
  metrics.files_under_target =
      std::ranges::count_if(analysis.stats.data_files, [&](const analysis::DataFileStats& file) {
        return file.bytes < analysis.thresholds.target_file_bytes;
      });

  analysis.limits.forbidden.clear();
  analysis.limits.settled_for_ms.reset();
  metrics.backlog = backlog_of(plan::plan_table(analysis, {}));
  add_deletions(analysis, metrics);
  for (plan::Step& step : metrics.draft.unchecked.steps) {
    for (plan::StepPartition& partition : step.partitions) std::exchange(partition.file_groups, {});
  }
  for (plan::PartitionCompaction& partition : metrics.diagnosis.partitions.flagged)
    std::exchange(partition.file_groups, {});
  return metrics;
}

StorageScan scan_storage(const table::Table& table, std::int64_t orphan_min_age_ms, bool shares_folder,
                         const Resources& resources) {
  StorageScan look{.taken_ms = current_time_ms()};
  try {
    const auto start = std::chrono::steady_clock::now();
    table::ScanPlanner planner(table, table.metadata.current_snapshot(), {}, resources.workers);
    while (!planner.next_tasks().empty()) check_cancelled();
    look.scan_plan_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (shares_folder) return look;
    std::vector<policy::BadProperty> bad;
    const plan::Step search{.table = table.name,
                            .table_uuid = table.metadata.uuid,
                            .location = table.metadata.location,
                            .action = policy::Action::orphans,
                            .thresholds = policy::resolve_thresholds(table.metadata.properties, {}, bad),
                            .orphan_min_age_ms = orphan_min_age_ms};
    const maintain::Orphans orphans = maintain::find_orphans(search, table, {.resources = resources});
    look.orphans = {std::ssize(orphans.files) + orphans.left_for_later, orphans.bytes()};
  } catch (const Error& error) {
    check_cancelled();
    resources.events.warn(fmt::format("{}: {}", table.name.text, error.what()));
  }
  return look;
}

}  // namespace icekeel::telemetry
