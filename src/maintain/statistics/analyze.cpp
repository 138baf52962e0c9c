#include "maintain/statistics/analyze.h"

#include <algorithm>
#include <limits>

#include "base/json/json.h"
#include "base/random.h"
#include "maintain/statistics/partition_statistics.h"
#include "maintain/statistics/sketches.h"
#include "maintain/step.h"

namespace icekeel::maintain {
namespace {

/// Writes the statistics files of one snapshot, and commits them without a new snapshot.
StepResult commit_statistics(const table::Table& table, const Snapshot& snapshot,
                             const table::StatisticsRequest& request, FullScan full_scan,
                             const Resources& resources) {
  const Sketches sketches = compute_sketches(table, snapshot, request, full_scan, resources);
  table::NewFiles files(table);
  // Partition values are values of rows, so they are encrypted as the manifests are.
  if (!snapshot.manifest_list.empty()) files.keep_encryption_of(snapshot.manifest_list);
  std::vector<TableUpdate> updates;
  if (!sketches.blobs.empty()) {
    const std::string path = files.metadata_location(fmt::format("{}-{}.stats", snapshot.id, random_uuid()));
    EncodedStatistics encoded = encode_statistics(sketches.blobs, snapshot.id, path);
    files.write(path, encoded.bytes);
    updates.emplace_back(SetStatistics{std::move(encoded.entry)});
  }
  if (request.has_partitions)
    updates.emplace_back(
        SetPartitionStatistics{write_partition_statistics(table, snapshot, files, resources.workers)});
  const auto propose = [&](const table::Table& current, std::int64_t) -> table::Proposal {
    if (current.metadata.find_snapshot(snapshot.id) == nullptr)
      return {.conflict = "the snapshot has expired"};
    return {.updates = updates};
  };
  const table::CommitResult commit = table::commit_updates(table, propose, resources);
  if (commit.outcome != table::CommitOutcome::rejected) files.keep_all();

  StepResult result{.actual = {.bytes_read = sketches.read.bytes}};
  if (!record_commit(commit, result)) return result;
  Json distinct = Json::object();
  for (const auto& [id, count] : sketches.distinct_values)
    distinct[find_column(table.metadata.current_schema(), id)->name()] = count;
  result.details = {{"data_files_read", sketches.read.files}, {"distinct_values", std::move(distinct)}};
  return result;
}

}  // namespace

StepResult run_analyze(const plan::Step& step, const table::Table& table, const RepairContext& context) {
  const Snapshot* head = table.head();
  if (head == nullptr) return {.status = StepStatus::skipped, .reason = "the table has no snapshot"};
  return commit_statistics(table, *head, step.statistics.value(), FullScan::allowed, context.resources);
}

bool has_own_statistics(const TableMetadata& table, const Snapshot* snapshot) {
  return snapshot != nullptr &&
         (std::ranges::contains(table.statistics, snapshot->id, &StatisticsFile::snapshot_id) ||
          std::ranges::contains(table.partition_statistics, snapshot->id, &StatisticsFile::snapshot_id));
}

void keep_statistics(const TableMetadata& before, const Snapshot* earlier, const table::Table& table,
                     const Snapshot& snapshot, const Resources& resources) {
  if (!has_own_statistics(before, earlier)) return;
  const table::StatisticsState had = table::statistics_at(before, *earlier);
  const table::StatisticsState has = table::statistics_at(table.metadata, snapshot);
  const table::StatisticsRequest request{
      .field_ids = had.are_sketches_current && !has.are_sketches_current ? had.field_ids : std::vector<int>(),
      .has_partitions =
          had.are_partitions_current && !has.are_partitions_current && table::has_partitions(table.metadata),
      .max_removed_share = std::numeric_limits<double>::infinity()};
  if (request.field_ids.empty() && !request.has_partitions) return;
  const bool is_erased = snapshot.summary.contains(table::erased_summary_key);
  std::string failure;
  try {
    failure = commit_statistics(table, snapshot, request, is_erased ? FullScan::allowed : FullScan::never,
                                resources)
                  .reason;
  } catch (const Error& error) {
    failure = error.what();
  }
  if (!failure.empty()) {
    resources.events.warn(fmt::format(
        "{}: its statistics are now stale, and `icekeel analyze` renews them: {}", table.name.text, failure));
  }
}

}  // namespace icekeel::maintain
