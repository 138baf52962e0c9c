#include "server/vitals.h"

#include <algorithm>
#include <chrono>

#include "base/interrupt.h"
#include "format/history.h"
#include "health/playbook.h"
#include "repair/storage/orphans.h"
#include "repair/storage/quarantine.h"
#include "table/replica_mark.h"

namespace icekeel {
namespace {

std::optional<Spread> spread_of_files(const Census& census, std::int64_t Tally::* figure) {
  const std::int64_t files = std::ssize(census.data_files) + std::ssize(census.delete_files);
  if (files == 0) return std::nullopt;
  Spread spread{.least = INT64_MAX};
  const auto add = [&](const Tally& file) {
    spread = {std::min(spread.least, file.*figure), std::max(spread.most, file.*figure),
              spread.mean + file.*figure};
  };
  for (const CensusDataFile& file : census.data_files) add(file.tally());
  for (const CensusDeleteFile& file : census.delete_files) add(file.tally);
  spread.mean /= files;
  return spread;
}

Backlog backlog_of(const Plan& plan) {
  Backlog backlog{.bytes = plan.bytes_read()};
  for (const Step& step : plan.steps) {
    if (step.action != Action::orphans) backlog.actions.insert(step.action);
    for (const auto& change : {step.forecast.data_files, step.forecast.delete_files, step.forecast.manifests})
      backlog.files_saved += change ? change->removed - change->added : 0;
  }
  return backlog;
}

void add_deletions(const Survey& survey, Vitals& vitals) {
  const auto is_due_at = [&](std::int64_t due_ms) {
    vitals.deletion_due_ms = std::min(vitals.deletion_due_ms.value_or(due_ms), due_ms);
  };
  const StorageSection& storage = vitals.diagnosis.storage;
  // However old, a snapshot is not due until enough newer ones have come.
  std::map<std::int64_t, std::int64_t> displaced_ms;
  const auto chain = ancestors(survey.metadata(), survey.snapshot());
  for (std::int64_t kept = storage.retention.min_snapshots, i = kept; i < std::ssize(chain); ++i)
    displaced_ms[chain[i]->id] = chain[i - kept]->timestamp_ms;
  for (const std::int64_t id : storage.expiry ? storage.expiry->removed_ids : std::vector<std::int64_t>())
    is_due_at(std::max(displaced_ms[id], survey.ages.left_ms[survey.metadata().snapshot_positions.at(id)] +
                                             storage.retention.max_age_ms));
  try {
    const Records found = read_records(survey.table);
    std::int64_t bytes = 0;
    for (const QuarantineRecord& record : found.records) {
      bytes += tally_of(held_files(survey.table, record)).bytes;
      is_due_at(record.purge_after_ms);
      if (record.state == RecordState::held && record.purge_after_ms > survey.now_ms) continue;
      vitals.backlog.actions.insert(Action::expire);
      if (record.action == to_string(Action::orphans)) vitals.backlog.actions.insert(Action::orphans);
    }
    if (found.unreadable.empty()) vitals.quarantined_bytes = bytes;
  } catch (const Error&) {
    check_interrupt();  // Otherwise it stays unknown: a reader need not be allowed to list.
  }
}

}  // namespace

Vitals take_vitals(Survey survey, const Invocation& invocation) {
  const Snapshot* head = survey.snapshot();
  Vitals vitals{.diagnosis = diagnose(survey, invocation),
                .playbook = make_playbook(survey, {}),
                .home = home_of(survey.table),
                .surveyed_ms = survey.now_ms,
                .file_records = spread_of_files(survey.census, &Tally::records),
                .file_bytes = spread_of_files(survey.census, &Tally::bytes),
                .summary = head != nullptr ? head->summary : Properties(),
                .is_replica = is_replica(survey.metadata())};
  vitals.files_under_target = std::ranges::count_if(
      survey.census.data_files,
      [&](const CensusDataFile& file) { return file.bytes < survey.thresholds.target_file_bytes; });
  const bool is_limited = !survey.limits.forbidden.empty() || survey.limits.settled_for_ms;
  survey.limits.forbidden.clear();
  survey.limits.settled_for_ms.reset();
  vitals.backlog = is_limited ? backlog_of(make_playbook(survey, {})) : backlog_of(vitals.playbook);
  add_deletions(survey, vitals);
  for (Step& step : vitals.playbook.steps) {
    for (StepPartition& partition : step.partitions) std::exchange(partition.file_groups, {});
  }
  for (PartitionCompaction& partition : vitals.diagnosis.partitions.flagged)
    std::exchange(partition.file_groups, {});
  return vitals;
}

DeepLook look_deeply(const Table& table, std::int64_t orphan_min_age_ms, bool shares_folder,
                     const RowResources& resources) {
  DeepLook look{.taken_ms = current_time_ms()};
  try {
    const auto start = std::chrono::steady_clock::now();
    ScanPlanner planner(table, table.metadata.current_snapshot(), {}, resources.workers);
    while (!planner.next_tasks().empty()) check_interrupt();
    look.scan_plan_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (shares_folder) return look;
    std::vector<BadProperty> bad;
    const Step search{.table = table.name,
                      .table_uuid = table.metadata.uuid,
                      .location = table.metadata.location,
                      .action = Action::orphans,
                      .thresholds = resolve_thresholds(table.metadata.properties, {}, bad),
                      .orphan_min_age_ms = orphan_min_age_ms};
    const Orphans orphans = find_orphans(search, table, {.resources = resources});
    look.orphans = {std::ssize(orphans.files) + orphans.left_for_later, orphans.bytes()};
  } catch (const Error& error) {
    check_interrupt();
    resources.events.warn(fmt::format("{}: {}", table.name.text, error.what()));
  }
  return look;
}

}  // namespace icekeel
