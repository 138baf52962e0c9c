#pragma once

#include <optional>
#include <string>

#include "table/table.h"

namespace icekeel::maintain {

/// Finds a file that a Flink job wrote for a checkpoint that it has not committed. The job is running, or
/// will commit that checkpoint when it is restored, under the spec that it had then.
std::optional<std::string> find_uncommitted_checkpoint(const table::Table& table);

/// A branch other than main that has been upserted since it left main.
std::optional<std::string> find_upserted_branch(const table::Table& table);

}  // namespace icekeel::maintain
