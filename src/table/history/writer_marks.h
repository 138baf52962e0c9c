#pragma once

// A streaming writer that restarts walks back from its branch's head to the first snapshot whose summary has
// its keys. If it finds none, it commits its last batch again.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

/// The streaming engines whose writer marks are recognised.
enum class StreamEngine : std::uint8_t { flink, spark, kafka_connect };

/// A writer mark: the checkpoint id or offsets that one streaming writer stored in a snapshot summary.
struct WriterMark {
  StreamEngine engine = StreamEngine::flink;
  /// Flink's job, Spark's query, or a connector's control topic and group.
  std::string job;
  /// Flink's operator. Old sinks record none.
  std::string operator_id;
  /// Every summary key that the writer reads.
  Properties keys;
  /// The snapshot that holds the mark, and its distance from the head.
  std::int64_t snapshot_id = 0;
  std::size_t depth = 0;
  /// When the writer itself committed the mark.
  std::int64_t committed_ms = 0;

  bool is_of_same_writer(const WriterMark& other) const {
    return engine == other.engine && job == other.job && operator_id == other.operator_id;
  }
};

/// Returns the marks in this snapshot's own summary.
std::vector<WriterMark> marks_of(const Snapshot& snapshot);

/// The mark that each writer would find from `head`, nearest first.
std::vector<WriterMark> latest_marks(const TableMetadata& table, const Snapshot* head);

/// "Flink job 5f1c, operator 9a0e".
std::string describe(const WriterMark& mark);

std::optional<std::int64_t> flink_checkpoint(const WriterMark& mark);

/// The summary of an empty snapshot, made at `now_ms`, that carries the mark forward.
Properties carrying_summary(const WriterMark& mark, std::int64_t now_ms);
/// Whether the snapshot only carries a mark forward, and so is not one of the writer's own commits.
bool is_carried_mark(const Snapshot& snapshot);

}  // namespace icekeel::table
