#pragma once

// Rows that are read on this machine.

#include "console/content/table_at.h"

namespace icekeel::console {

/// The first 100 rows, then 1,000, then 10,000.
Topic peek_topic(const TableAt& at);

/// The result of `icekeel sql`, as far as its first 10,000 rows.
Topic local_query_topic(const SourcePtr& source, const std::string& query);

/// A column for each name, of records that are objects with those keys.
Shape shape_of_rows(const std::vector<std::string>& names);

}  // namespace icekeel::console
