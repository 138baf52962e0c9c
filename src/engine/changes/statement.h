#pragma once

#include "edit/rows/statement.h"
#include "engine/changes/change.h"
#include "verify/erase/erasure_report.h"

namespace icekeel::engine {

/// How a delete or an update ended.
struct StatementResult {
  ChangeResult change;
  /// Set for `delete --erase`, once it is committed.
  std::optional<verify::ErasureReport> erasure;
};

/// Deletes or updates the matching rows of the table that `argument` names.
StatementResult run_statement(const Engine& engine, const std::string& argument,
                              const edit::Statement& statement, const Approver& approve);

}  // namespace icekeel::engine
