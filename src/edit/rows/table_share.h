#pragma once

#include "edit/rows/targets.h"

namespace icekeel::edit {

/// How much of a branch a change is about.
struct TableShare {
  std::int64_t rows = 0;
  /// It includes rows that delete files remove, unless `is_exact`.
  std::int64_t table_rows = 0;
  bool is_exact = true;

  bool is_whole() const { return rows > 0 && rows == table_rows; }
};

/// By the manifest list where that is enough. Whether it is the whole table is always certain.
TableShare share_of_table(const Targets& targets);

/// "3 rows, 25% of the table" or "12 rows, which is all of the table".
std::string describe(const TableShare& share);

}  // namespace icekeel::edit
