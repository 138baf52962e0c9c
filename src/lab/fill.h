#pragma once

#include <span>
#include <vector>

#include "lab/lab_table.h"

namespace icekeel::lab {

/// Few enough that the batches of every thread fit in memory, and enough to be worth a thread's while.
constexpr std::int64_t generated_batch_rows = 16'384;

/// Returns a generator for each of the table's columns, chosen by its type.
std::vector<Generator> inferred_generators(const TableMetadata& metadata);

rows::Batch generate_batch(const Schema& schema, std::span<const Generator> generators, const RowRange& range,
                           SeededRng rng);

/// Appends generated rows, in as many commits as `filling` says.
void fill(LabTable& lab_table, std::span<const Generator> generators, const RowBatches& filling);

}  // namespace icekeel::lab
