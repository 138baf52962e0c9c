#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "base/json/fwd.h"
#include "format/metadata.h"
#include "table/tally.h"

namespace icekeel::analysis {

/// Who made a commit, as far as its summary tells.
struct Writer {
  /// "flink", "spark", "spark-streaming", "kafka-connect", "trino", "unknown", or what `engine-name` says.
  std::string engine;
  /// The job, query or application; empty if the summary names none.
  std::string job;

  auto operator<=>(const Writer&) const = default;
};

Writer identify_writer(const Snapshot& snapshot);
/// "Flink job 4f1c…", "Trino or Athena".
std::string describe(const Writer& writer);
/// Null if it names no job.
Json job_json(const Writer& writer);

/// How to make this engine commit once in `interval_ms`, as a clause: "raise execution.checkpointing.interval
/// to…".
std::string interval_advice(const Writer& writer, std::int64_t interval_ms);
/// The name of the setting in that advice, if the engine has one.
std::optional<std::string> interval_setting(const Writer& writer);

struct Commit {
  std::string snapshot_id;
  /// Where its snapshot is in the table's metadata.
  std::uint32_t position = 0;
  std::int64_t timestamp_ms = 0;
  Operation operation = Operation::append;
  /// Its position in `CommitsSection::writers`.
  std::size_t writer = 0;
  /// False for a commit on another branch, a staged one, or one that was rolled back.
  bool is_ancestor = true;
  /// False for maintenance, for a streaming job's empty commits, and for one that is on no branch.
  bool changed_rows = false;
  table::Tally added;
  std::int64_t partitions_added_to = 0;
  std::int64_t added_delete_files = 0;
  std::int64_t removed_data_files = 0;
  std::int64_t removed_delete_files = 0;
};

/// The rhythm of some commits that changed rows.
struct Cadence {
  std::int64_t commits = 0;
  /// The data files that they added.
  table::Tally added;
  std::optional<std::int64_t> first_ms;
  std::optional<std::int64_t> last_ms;
  std::optional<std::int64_t> median_interval_ms;
  std::optional<std::int64_t> max_interval_ms;
  /// Over the commits that added data.
  std::optional<double> files_per_commit;
  std::optional<double> partitions_per_commit;
  std::optional<std::int64_t> bytes_per_file;
};

/// Why a writer's files are small, and what would make them large.
struct Trickle {
  /// Each commit writes several files to each partition.
  bool fans_out = false;
  /// Even with one file to a partition, a commit holds too little to fill it.
  bool too_frequent = false;
  /// The interval that would fill a file, or else the longest that is worth suggesting.
  std::optional<std::int64_t> suggested_interval_ms;
  /// The size of a file at that interval, with no fan-out.
  std::int64_t file_bytes_after = 0;
  /// It has been watched too briefly for that size to be believed.
  bool is_burst = false;
};

struct WriterProfile {
  Writer writer;
  /// Maintenance included.
  std::int64_t commits = 0;
  Cadence cadence;
  /// Of the files that it added, those that are small, live, and would be merged by compaction.
  std::int64_t small_files = 0;
  /// Present if it has such files.
  std::optional<Trickle> cause;
  /// It makes small files commit after commit.
  bool trickles = false;
};

}  // namespace icekeel::analysis
