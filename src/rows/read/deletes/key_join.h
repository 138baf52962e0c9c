#pragma once

#include <span>
#include <vector>

#include "format/deletes/positions.h"
#include "table/placed_file.h"
#include "table/table.h"

namespace icekeel::rows {

/// For each data file, the rows that those of the equality deletes that are newer than it remove, however
/// many keys they have. Both sides are read once and dealt into lanes on disk by their keys' hashes; then
/// each lane's keys are matched in memory, `memory_bytes` at a time.
std::vector<Positions> join_keys_on_disk(const table::Table& table,
                                         std::span<const table::PlacedFile* const> deletes,
                                         std::span<const table::PlacedFile> data, std::size_t memory_bytes);

}  // namespace icekeel::rows
