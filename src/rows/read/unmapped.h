#pragma once

// A stored column with neither a field id nor a name mapping reads as null, and its values reappear once it
// is mapped. A rewrite would lose those values for good.

#include "rows/read/stored_file.h"
#include "table/table.h"

namespace icekeel::rows {

/// Returns the names of such columns, such as "address.zip", except those that the table says to drop. The
/// name mapping must have been applied to `stored`.
std::vector<std::string> unmapped_columns(const TableMetadata& metadata,
                                          const std::vector<StoredField>& stored);

/// Opens a file, and returns its unmapped columns.
std::vector<std::string> read_unmapped_columns(const table::Table& table, const ContentFile& file);

/// Returns an error that says how to map or drop the columns.
Error unmapped_error(std::string_view path, const std::vector<std::string>& columns);

}  // namespace icekeel::rows
