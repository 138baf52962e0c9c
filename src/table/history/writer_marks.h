#pragma once

// A streaming writer that restarts walks back from its branch's head to the first snapshot whose summary has
// its keys. If it finds none, it commits its last batch again.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

enum class StreamEngine : std::uint8_t { flink, spark, kafka_connect };

struct WriterMark {
  StreamEngine engine = StreamEngine::flink;
  /// Flink's job, Spark's query, or a connector's control topic and group.
  std::string job;
  /// Flink's operator. Old sinks record none.
  std::string operator_id;
  /// All that the writer reads from the summary.
  Properties keys;
  /// The snapshot that has it, and how many parents that is from the head.
  std::int64_t snapshot_id = 0;
  std::size_t depth = 0;
  /// When the writer itself committed it.
  std::int64_t committed_ms = 0;

  bool is_of_same_writer(const WriterMark& other) const {
    return engine == other.engine && job == other.job && operator_id == other.operator_id;
  }
};

/// Those in its own summary.
std::vector<WriterMark> marks_of(const Snapshot& snapshot);

/// The mark that each writer would find from `head`, nearest first.
std::vector<WriterMark> latest_marks(const TableMetadata& table, const Snapshot* head);

/// "Flink job 5f1c, operator 9a0e".
std::string describe(const WriterMark& mark);

std::optional<std::int64_t> flink_checkpoint(const WriterMark& mark);

/// The summary of an empty snapshot, made at `now_ms`, that carries the mark forward.
Properties carrying_summary(const WriterMark& mark, std::int64_t now_ms);
/// Whether it is such a snapshot, and so no commit of the writer's.
bool is_carried_mark(const Snapshot& snapshot);

}  // namespace icekeel::table
