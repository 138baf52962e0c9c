#pragma once

// The lab's two ways to upsert rows. `rows` has the table's columns, and `key` names top-level primitive
// ones.

#include <string>
#include <vector>

#include "edit/rows/row_change.h"

namespace icekeel::lab {

/// Upserts with the same code as `icekeel merge`. Afterwards the table has exactly one row with each of the
/// keys.
edit::RowChangeResult upsert_by_merge(const table::Table& table, const std::vector<std::string>& key,
                                      const rows::Batch& rows, const Resources& resources,
                                      std::optional<edit::WriteMode> mode = std::nullopt);

/// As Flink's upsert sink does: an equality delete for every key, and every row as a new one. Throws if two
/// of the rows have the same key.
edit::RowChangeResult upsert_like_flink(const table::Table& table, const std::vector<std::string>& key,
                                        const rows::Batch& rows, const Resources& resources);

}  // namespace icekeel::lab
