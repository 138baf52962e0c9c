#pragma once

#include <string>
#include <vector>

#include "edit/rows/row_change.h"

namespace icekeel {

struct Upsert {
  /// Primitive columns outside lists and maps. A null equals a null, as in an equality delete.
  std::vector<std::string> key_columns;
  /// The table's columns. No two rows may have the same key.
  Batch rows;
  RowChangeOptions options;
  /// As Flink does: an equality delete for every key, and every row as a new one. The mode is then ignored.
  bool uses_equality_deletes = false;
};

/// In one commit, takes out the rows of the table that have the key of a new row, and adds the new rows. In
/// version 3 a new row keeps the `_row_id` of the row that it replaces, unless equality deletes are used.
/// It reads only files whose statistics allow one of the keys.
RowChangeResult upsert_rows(const Table& table, const Upsert& upsert, const Resources& resources);

}  // namespace icekeel
