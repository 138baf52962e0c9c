#pragma once

#include "edit/rows/targets.h"

namespace icekeel::edit {

/// The fraction of a branch's rows that a change affects.
struct TableShare {
  std::int64_t rows = 0;
  /// This includes rows that delete files remove, unless `is_exact`.
  std::int64_t table_rows = 0;
  bool is_exact = true;

  bool is_whole() const { return rows > 0 && rows == table_rows; }
};

/// Uses only the manifest list where that is enough. The result's `is_whole` is always exact.
TableShare share_of_table(const Targets& targets);

/// "3 rows, 25% of the table" or "12 rows, which is all of the table".
std::string describe(const TableShare& share);

}  // namespace icekeel::edit
