#pragma once

#include <string>
#include <vector>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// Columns that a user named, some perhaps inside structs.
struct PickedColumns {
  /// The columns to read: the top-level column that contains each named column.
  std::vector<Field> read;
  /// The columns to show, each under its full name, such as "address.city".
  std::vector<Field> shown;

  /// From a batch of `read` to one of `shown`.
  Batch pick(const Batch& batch) const;
};

/// No names, or "*" among them, means every column of the table. Metadata columns may be named. Throws a
/// usage error, with a suggestion, for an unknown column.
PickedColumns pick_columns(const Schema& schema, const std::vector<std::string>& names);

}  // namespace icekeel::rows
