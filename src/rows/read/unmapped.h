#pragma once

// A stored column with neither a field id nor a name mapping reads as null, and comes back once it is mapped.
// A rewrite would make the null final.

#include "rows/read/stored_file.h"
#include "table/table.h"

namespace icekeel::rows {

/// Their names, such as "address.zip", less those that the table says to drop. The name mapping must have
/// been applied to `stored`.
std::vector<std::string> unmapped_columns(const TableMetadata& metadata,
                                          const std::vector<StoredField>& stored);

/// The same for a file, which it opens.
std::vector<std::string> read_unmapped_columns(const table::Table& table, const ContentFile& file);

/// Says how to map or drop them.
Error unmapped_error(std::string_view path, const std::vector<std::string>& columns);

}  // namespace icekeel::rows
