#pragma once

// How `rollback` and `revert` show a commit to a person.

#include "base/json/json.h"
#include "format/metadata.h"

namespace icekeel::engine {

/// "snapshot 51 (append by Flink job 4f1c at 2026-01-31 05:41 UTC: 10 rows added)". The counts are the
/// summary's.
std::string describe_commit(const Snapshot& snapshot);
Json commit_json(const Snapshot& snapshot);

}  // namespace icekeel::engine
