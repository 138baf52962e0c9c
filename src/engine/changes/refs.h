#pragma once

// Changes to branches and tags. `argument` names the table.

#include "edit/refs.h"
#include "engine/changes/change.h"

namespace icekeel::engine {

/// Creates, replaces or drops a ref.
ChangeResult edit_ref(const Engine& engine, const std::string& argument, const edit::RefRequest& request,
                      const Approver& approve);
ChangeResult fast_forward_branch(const Engine& engine, const std::string& argument, const std::string& branch,
                                 const std::string& to, const Approver& approve);
/// A snapshot whose parent is the head of `onto` is published by a fast-forward instead.
ChangeResult cherry_pick_snapshot(const Engine& engine, const std::string& argument,
                                  const std::string& source, const std::string& onto,
                                  const Approver& approve);

/// A request to roll `main` back to a snapshot.
struct RollbackRequest {
  std::string table;
  std::string to;
  bool allows_non_ancestor = false;
  /// Allows an upserted table to roll back past a change of its partition spec.
  bool is_sink_stopped = false;
};

ChangeResult roll_back(const Engine& engine, const RollbackRequest& request, const Approver& approve);

/// A ref as `--json` shows it; null if there is none.
Json ref_json(const TableMetadata& table, const std::string& name, const std::optional<SnapshotRef>& ref);

}  // namespace icekeel::engine
