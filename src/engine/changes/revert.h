#pragma once

#include "engine/changes/change.h"

namespace icekeel::engine {

/// A request to undo one commit, and keep the later ones.
struct RevertRequest {
  std::string table;
  std::string snapshot;
  std::string branch{main_branch};
  /// The columns that identify a row, where the table does not show them.
  std::vector<std::string> keys;
};

/// If later commits conflict, the result is a failure that names them.
ChangeResult revert_commit(const Engine& engine, const RevertRequest& request, const Approver& approve);

}  // namespace icekeel::engine
