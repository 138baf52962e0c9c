#pragma once

// Rows as lines of text.

#include <string>
#include <vector>

#include "format/types.h"
#include "rows/batch.h"

namespace icekeel {

/// RFC 4180, with LF line ends. Null is nothing and the empty string is `""`. Nested values are JSON.
std::string csv_header(const std::vector<Field>& fields);
std::string csv_lines(const std::vector<Field>& fields, const Batch& batch);

/// One object for each row, as `row_json` gives it.
std::string json_lines(const std::vector<Field>& fields, const Batch& batch);

}  // namespace icekeel
