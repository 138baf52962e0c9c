#pragma once

// The rows that `diff --rows` shows.

#include "rows/changes/row_diff.h"
#include "verify/diff/file_diff.h"

namespace icekeel::verify {

/// A row's identity is its values in `keys`; or else its `_row_id`, if it has one.
rows::RowDiff diff_rows(const table::Table& table, FileDiff& files, const Schema& schema,
                        std::vector<Field> keys, const Resources& resources);

/// `_change`, `_row_id` in version 3, and the schema's columns. `_change` is delete, insert, update_before or
/// update_after.
std::vector<Field> diff_columns(const TableMetadata& table, const Schema& schema);

/// Gives rows the `diff_columns`.
rows::RowDiff::Label diff_label(const TableMetadata& table);

}  // namespace icekeel::verify
