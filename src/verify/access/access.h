#pragma once

// Tries each thing that a repair needs, without changing the table.

#include <string>
#include <vector>

#include "base/json/fwd.h"
#include "table/table.h"

namespace icekeel::verify {

enum class AccessOutcome : std::uint8_t {
  allowed,
  failed,
  /// The store does this for nobody, and plans leave out the steps that need it.
  unavailable,
  /// It was not tried, or the try proved nothing.
  unknown,
};

std::string_view to_string(AccessOutcome outcome);

/// The result of trying one thing.
struct AccessCheck {
  /// "load", "read", "list", "write", "delete", "copy" or "commit".
  std::string_view operation;
  /// The work that cannot be done without it.
  std::string_view needed_for;
  AccessOutcome outcome = AccessOutcome::allowed;
  std::string detail;
  /// For a failure: the permission or setting that is missing.
  std::string next_step;
};

struct TableAccess {
  table::TableName table;
  std::vector<AccessCheck> checks;

  bool has_failure() const;
};

/// It writes two empty files beside the table's own, and deletes them. A dry run tries only what reads.
TableAccess check_access(const table::TableSource& source, const catalog::Access& access);

Json to_json(const TableAccess& access);

}  // namespace icekeel::verify
