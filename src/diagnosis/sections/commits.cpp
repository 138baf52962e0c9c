#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_set>

#include "diagnosis/sections/sections.h"
#include "format/history.h"
#include "table/write/carry_forward.h"

namespace icekeel::diagnosis {
namespace {

/// The snapshot summary is used only where the manifests are gone, or give no count.
analysis::Commit to_commit(const analysis::TableAnalysis& analysis, const Snapshot& snapshot) {
  const std::uint32_t position = analysis.metadata().position_of(snapshot);
  const analysis::CommitStats& counted = analysis.stats.history.commits[position];
  // Capped, so that forged summaries cannot overflow a total.
  const auto claimed = [&](std::string_view key) {
    return std::min(snapshot.summary_count(key).value_or(0), 1024 * gib);
  };
  const auto either = [&](std::int64_t count, std::string_view key) {
    return count > 0 ? count : claimed(key);
  };
  analysis::Commit commit{
      .snapshot_id = *analysis.metadata().id_text(snapshot.id),
      .position = position,
      .timestamp_ms = snapshot.timestamp_ms,
      .operation = snapshot.operation,
      .added = counted.added_data,
      .partitions_added_to = counted.partitions_added_to,
      .added_delete_files = either(counted.added_delete_files, "added-delete-files"),
      .removed_data_files = either(counted.removed_data_files, "deleted-data-files"),
      .removed_delete_files = either(counted.removed_delete_files, "removed-delete-files")};
  if (commit.added.files == 0 && claimed("added-data-files") > 0) {
    commit.added = {claimed("added-data-files"), claimed("added-files-size"), claimed("added-records")};
    commit.partitions_added_to =
        std::clamp<std::int64_t>(claimed("changed-partition-count"), 1, commit.added.files);
  }
  commit.changed_rows = snapshot.operation != Operation::replace &&
                        commit.added.files + commit.added_delete_files + commit.removed_data_files > 0;
  return commit;
}

/// A scheduled batch job has a new application id on every run. Many ids with few commits are one job.
void merge_one_off_jobs(std::vector<analysis::Writer>& writers, std::int64_t enough_commits) {
  constexpr std::int64_t max_one_offs = 3;
  std::map<analysis::Writer, std::int64_t> commits;
  for (const analysis::Writer& writer : writers) ++commits[writer];
  std::map<std::string, std::int64_t> one_offs;
  for (const auto& [writer, count] : commits) one_offs[writer.engine] += count < enough_commits ? 1 : 0;
  for (analysis::Writer& writer : writers) {
    if (commits[writer] < enough_commits && one_offs[writer.engine] > max_one_offs) writer.job.clear();
  }
}

analysis::Cadence measure_cadence(const std::vector<const analysis::Commit*>& commits) {
  analysis::Cadence cadence;
  std::vector<std::int64_t> intervals;
  std::int64_t adding_commits = 0;
  std::int64_t partitions = 0;
  for (const analysis::Commit* commit : commits) {
    if (!commit->changed_rows) continue;
    ++cadence.commits;
    cadence.added += commit->added;
    adding_commits += commit->added.files > 0 ? 1 : 0;
    partitions += commit->partitions_added_to;
    if (cadence.last_ms) intervals.push_back(commit->timestamp_ms - *cadence.last_ms);
    cadence.first_ms = cadence.first_ms.value_or(commit->timestamp_ms);
    cadence.last_ms = commit->timestamp_ms;
  }
  if (!intervals.empty()) {
    std::ranges::sort(intervals);
    cadence.median_interval_ms =
        std::midpoint(intervals[(intervals.size() - 1) / 2], intervals[intervals.size() / 2]);
    cadence.max_interval_ms = intervals.back();
  }
  cadence.files_per_commit = ratio(cadence.added.files, adding_commits);
  cadence.partitions_per_commit = ratio(partitions, adding_commits);
  if (cadence.added.files > 0) cadence.bytes_per_file = cadence.added.bytes / cadence.added.files;
  return cadence;
}

analysis::Trickle find_cause(const analysis::Cadence& cadence, std::int64_t wanted_bytes) {
  const double files_per_partition =
      *cadence.files_per_commit / std::max(*cadence.partitions_per_commit, 1.0);
  const double merged_bytes =
      std::max(static_cast<double>(*cadence.bytes_per_file) * files_per_partition, 1.0);
  analysis::Trickle cause{.fans_out = files_per_partition >= 1.5,
                          .too_frequent = cadence.commits > 1 && to_whole(merged_bytes) < wanted_bytes,
                          .file_bytes_after = to_whole(merged_bytes)};
  if (!cause.too_frequent) return cause;

  const std::int64_t interval_ms = std::max<std::int64_t>(*cadence.median_interval_ms, 1);
  // Few users would accept commits more than an hour apart, unless theirs are already infrequent.
  const std::int64_t max_ms = interval_ms < 30 * minute_ms ? hour_ms : day_ms;
  constexpr std::array steps_ms = {minute_ms, 5 * minute_ms, 10 * minute_ms, 15 * minute_ms, 30 * minute_ms,
                                   hour_ms,   3 * hour_ms,   6 * hour_ms,    12 * hour_ms,   day_ms};
  for (const std::int64_t step_ms : steps_ms) {
    if (step_ms < interval_ms + (interval_ms / 2) || step_ms > max_ms) continue;
    cause.suggested_interval_ms = step_ms;
    cause.file_bytes_after = to_whole(merged_bytes * *ratio(step_ms, interval_ms));
    if (cause.file_bytes_after >= wanted_bytes) break;
  }
  cause.is_burst = cause.suggested_interval_ms.value_or(0) / 10 > *cadence.last_ms - *cadence.first_ms;
  return cause;
}

/// Counts small files by snapshot. Only files that compaction would merge count: a writer cannot avoid a file
/// that is alone in its partition.
std::vector<std::int64_t> small_files_by_commit(const analysis::TableAnalysis& analysis,
                                                const plan::Compaction& compaction) {
  std::vector<std::int64_t> counts(analysis.metadata().snapshots.size());
  const std::int64_t too_small = analysis.thresholds.too_small_bytes();
  for (std::size_t i = 0; i < analysis.stats.data_files.size(); ++i) {
    const analysis::DataFileStats& file = analysis.stats.data_files[i];
    if (file.added_by != analysis::expired_snapshot)
      counts[file.added_by] += compaction.rewritten[i] && file.bytes < too_small ? 1 : 0;
  }
  return counts;
}

analysis::WriterProfile profile(const analysis::TableAnalysis& analysis, const analysis::Writer& writer,
                                const std::vector<const analysis::Commit*>& commits,
                                const std::vector<std::int64_t>& small_files) {
  analysis::WriterProfile profile{
      .writer = writer, .commits = std::ssize(commits), .cadence = measure_cadence(commits)};
  for (const analysis::Commit* commit : commits) {
    profile.small_files += small_files[commit->position];
  }
  const policy::Thresholds& limits = analysis.thresholds;
  if (profile.small_files > 0 &&
      profile.cadence.bytes_per_file.value_or(limits.too_small_bytes()) < limits.too_small_bytes()) {
    profile.cause = find_cause(profile.cadence, limits.too_small_bytes());
    profile.cause->file_bytes_after = std::min(profile.cause->file_bytes_after, limits.target_file_bytes);
    profile.trickles =
        profile.cadence.commits >= limits.trickle_commits && profile.small_files >= limits.min_input_files;
  }
  return profile;
}

}  // namespace

CommitsSection examine_commits(const analysis::TableAnalysis& analysis, const plan::Compaction& compaction) {
  const TableMetadata& metadata = analysis.metadata();
  const auto chain = ancestors(metadata, analysis.snapshot());
  const std::unordered_set<const Snapshot*> is_ancestor(chain.begin(), chain.end());

  std::unordered_set<const Snapshot*> published = is_ancestor;
  for (const auto& [name, ref] : metadata.refs) {
    if (ref.is_branch) published.insert_range(ancestors(metadata, metadata.find_snapshot(ref.snapshot_id)));
  }

  CommitsSection section;
  std::vector<analysis::Writer> writers;
  for (const Snapshot* snapshot : snapshots_by_age(metadata)) {
    if (!analysis.is_current() && snapshot->timestamp_ms > analysis.snapshot()->timestamp_ms) break;
    analysis::Commit& commit = section.timeline.emplace_back(to_commit(analysis, *snapshot));
    commit.is_ancestor = is_ancestor.contains(snapshot);
    // Staged or rolled back: no reader sees its rows.
    if (!published.contains(snapshot) && !chain.empty() &&
        snapshot->timestamp_ms > chain.back()->timestamp_ms)
      commit.changed_rows = false;
    if (commit.is_ancestor && commit.changed_rows) section.last_changed_ms = commit.timestamp_ms;
    writers.push_back(analysis::identify_writer(*snapshot));
  }
  if (!section.last_changed_ms)
    section.last_changed_ms = table::rows_changed_ms(metadata, analysis.snapshot());
  merge_one_off_jobs(writers, analysis.thresholds.trickle_commits);

  std::vector<const analysis::Commit*> all;
  std::map<analysis::Writer, std::vector<const analysis::Commit*>> by_writer;
  for (std::size_t i = 0; i < writers.size(); ++i)
    by_writer[writers[i]].push_back(all.emplace_back(&section.timeline[i]));
  section.cadence = measure_cadence(all);
  const auto small_files = small_files_by_commit(analysis, compaction);
  for (const auto& [writer, commits] : by_writer)
    section.writers.push_back(profile(analysis, writer, commits, small_files));
  std::ranges::stable_sort(section.writers, std::greater{}, [](const analysis::WriterProfile& writer) {
    return std::pair(writer.small_files, writer.commits);
  });

  std::map<analysis::Writer, std::size_t> ranks;
  for (const analysis::WriterProfile& writer : section.writers) ranks.emplace(writer.writer, ranks.size());
  for (std::size_t i = 0; i < writers.size(); ++i) section.timeline[i].writer = ranks[writers[i]];
  return section;
}

}  // namespace icekeel::diagnosis
