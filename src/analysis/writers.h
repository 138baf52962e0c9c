#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "base/json/fwd.h"
#include "format/metadata.h"
#include "table/tally.h"

namespace icekeel::analysis {

/// The engine and job that made a commit, as far as the snapshot summary tells.
struct Writer {
  /// "flink", "spark", "spark-streaming", "kafka-connect", "trino", "unknown", or what `engine-name` says.
  std::string engine;
  /// The job, query or application; empty if the summary names none.
  std::string job;

  auto operator<=>(const Writer&) const = default;
};

Writer identify_writer(const Snapshot& snapshot);
/// Returns a label such as "Flink job 4f1c…" or "Trino or Athena".
std::string describe(const Writer& writer);
/// Returns null if the writer names no job.
Json job_json(const Writer& writer);

/// How to make this engine commit once in `interval_ms`, as a clause: "raise execution.checkpointing.interval
/// to…".
std::string interval_advice(const Writer& writer, std::int64_t interval_ms);
/// The name of the engine's commit interval setting, if it has one.
std::optional<std::string> interval_setting(const Writer& writer);

/// One snapshot in the commit timeline: who wrote it, and what it added and removed.
struct Commit {
  std::string snapshot_id;
  /// The snapshot's index in the table's metadata.
  std::uint32_t position = 0;
  std::int64_t timestamp_ms = 0;
  Operation operation = Operation::append;
  /// The writer's index in `CommitsSection::writers`.
  std::size_t writer = 0;
  /// False for a commit on another branch, a staged one, or one that was rolled back.
  bool is_ancestor = true;
  /// False for maintenance, for a streaming job's empty commits, and for a commit that is on no branch.
  bool changed_rows = false;
  table::Tally added;
  std::int64_t partitions_added_to = 0;
  std::int64_t added_delete_files = 0;
  std::int64_t removed_data_files = 0;
  std::int64_t removed_delete_files = 0;
};

/// The frequency and size of a series of commits that changed rows.
struct Cadence {
  std::int64_t commits = 0;
  /// The data files that the commits added.
  table::Tally added;
  std::optional<std::int64_t> first_ms;
  std::optional<std::int64_t> last_ms;
  std::optional<std::int64_t> median_interval_ms;
  std::optional<std::int64_t> max_interval_ms;
  /// These three cover only the commits that added data.
  std::optional<double> files_per_commit;
  std::optional<double> partitions_per_commit;
  std::optional<std::int64_t> bytes_per_file;
};

/// Why a writer's files are small, and what would make them large.
struct Trickle {
  /// Each commit writes several files to each partition.
  bool fans_out = false;
  /// Even with one file per partition, a commit has too little data to fill a file.
  bool too_frequent = false;
  /// The interval that would fill a file, or else the longest that is worth suggesting.
  std::optional<std::int64_t> suggested_interval_ms;
  /// The size that a file would reach at that interval, with no fan-out.
  std::int64_t file_bytes_after = 0;
  /// The writer's commits span too short a time for that size to be reliable.
  bool is_burst = false;
};

/// The commit pattern of one writer, and its part in the table's small files.
struct WriterProfile {
  Writer writer;
  /// Includes maintenance commits.
  std::int64_t commits = 0;
  Cadence cadence;
  /// The writer's live small files that compaction would merge.
  std::int64_t small_files = 0;
  /// Present if the writer has such files.
  std::optional<Trickle> cause;
  /// The writer adds small files commit after commit.
  bool trickles = false;
};

}  // namespace icekeel::analysis
