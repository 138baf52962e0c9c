#pragma once

#include <span>
#include <vector>

#include "format/deletes/positions.h"
#include "table/placed_file.h"
#include "table/table.h"

namespace icekeel::rows {

/// Returns, for each data file, the rows that newer equality deletes remove, however many keys those deletes
/// have. Both sides are read once and spilled to disk in hash partitions. Each partition's keys are then
/// matched in memory, `memory_bytes` at a time.
std::vector<Positions> join_keys_on_disk(const table::Table& table,
                                         std::span<const table::PlacedFile* const> deletes,
                                         std::span<const table::PlacedFile> data, std::size_t memory_bytes);

}  // namespace icekeel::rows
