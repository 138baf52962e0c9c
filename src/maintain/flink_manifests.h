#pragma once

// The manifests in which Flink's sink stages a checkpoint's files until it has committed them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::maintain {

/// The parts of such a manifest's file name.
struct FlinkManifest {
  std::string job;
  /// Empty in the names that early releases of the sink write.
  std::string operator_id;
  std::optional<std::int64_t> checkpoint;
};

/// JOB-OPERATOR-SUBTASK-ATTEMPT-CHECKPOINT-N.avro. Older sinks leave out the operator, and newer ones may add
/// a suffix. No other writer starts a name with 32 hex digits and a hyphen.
std::optional<FlinkManifest> parse_flink_name(std::string_view name);

}  // namespace icekeel::maintain
