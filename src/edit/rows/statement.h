#pragma once

#include <optional>
#include <string>
#include <vector>

#include "edit/rows/assignments.h"
#include "edit/rows/row_change.h"

namespace icekeel::edit {

/// DELETE FROM t WHERE `where`, or UPDATE t SET `set` WHERE `where`.
struct Statement {
  std::string where;
  std::optional<std::string> set;
  RowChangeOptions options;
  /// For a delete: no file of the new snapshot stores the rows, not even as deleted ones.
  bool erases = false;
};

/// A statement that has found its rows, and has not yet written anything. The table must outlive it.
class PlannedStatement {
 public:
  PlannedStatement(const table::Table& table, const Statement& statement, const Resources& resources);

  const Targets& targets() const { return targets_; }
  WriteMode mode() const { return rules_.mode; }

  /// Changes exactly the rows that were found, or nothing.
  RowChangeResult commit();

 private:
  query::Expressions expressions_;
  RowChangeRules rules_;
  std::vector<Assignment> assignments_;
  Targets targets_;
  bool erases_;
};

}  // namespace icekeel::edit
