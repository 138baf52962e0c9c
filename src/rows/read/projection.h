#pragma once

// From the columns that a file has to those that a table's schema asks for, by field id.

#include <map>
#include <vector>

#include "format/values/value.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {

/// The values of a file's identity partitions, by the id of their source column.
using Constants = std::map<int, Value>;

/// Where one column's values come from.
struct ColumnSource {
  const Field* field = nullptr;
  /// Null if the file lacks the column.
  const StoredField* stored = nullptr;
  /// If the file lacks the column, its constant value, as an array of one row.
  ArrayPtr fill;
  std::vector<ColumnSource> children;
};

/// Finds each of `fields` in `stored`, and marks what must be read. The result points into both. A missing
/// column takes its partition value, or else its initial default, or else null. Throws if the file's columns
/// have no ids, since every value would then read as null.
std::vector<ColumnSource> find_sources(const std::vector<Field>& fields, std::vector<StoredField>& stored,
                                       const Constants& constants);

/// `rows` were read from a file with the fields `stored`.
Batch project(const std::vector<ColumnSource>& sources, const std::vector<StoredField>& stored,
              const Batch& rows);

}  // namespace icekeel::rows
