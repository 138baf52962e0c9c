#pragma once

// The views of `inspect`, with declared types and the names that Athena and Spark give them.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rows/batch.h"
#include "table/views/view.h"

namespace icekeel::query {

/// Such as "files" and "all_data_files".
std::vector<std::string> metadata_view_names();

/// The columns of the view of that name. `is_athena` adds those that Athena names differently.
std::vector<Field> metadata_view_columns(std::string_view name, const table::ViewRequest& request,
                                         bool is_athena);

/// Reads all the rows of a view, in the given columns.
std::vector<rows::Batch> read_metadata_view(std::string_view name, const table::ViewRequest& request,
                                            const std::vector<Field>& columns);

}  // namespace icekeel::query
