#pragma once

// Debezium sends a placeholder for a large value that an update left unchanged.

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::edit {

bool can_be_unavailable(const Type& type);
/// Whether the value is the placeholder, as text or bytes, or as the list or map that Debezium makes of it.
bool is_unavailable(const Type& type, const arrow::Array& values, std::int64_t row);

/// Returns the top-level columns in which some row has the placeholder. The batch starts with `fields`.
std::vector<std::size_t> columns_with_unavailable(const std::vector<Field>& fields, const rows::Batch& rows);

}  // namespace icekeel::edit
