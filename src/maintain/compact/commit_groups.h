#pragma once

#include <memory>
#include <vector>

#include "maintain/compact/deletes/delete_remapper.h"
#include "maintain/step.h"
#include "table/write/snapshot_change.h"

namespace icekeel::maintain {

/// The file groups of one commit, split by whether they were committed.
struct GroupOutcomes {
  std::vector<VerifiedGroup> committed;
  /// Groups whose inputs other writers changed in a way that cannot be remapped to the outputs.
  std::vector<VerifiedGroup> conflicted;
};

/// The `replace` operation that swaps the groups' inputs for their outputs.
table::SnapshotChange change_of(const std::vector<VerifiedGroup>& groups);

/// Commits groups that were read from `planned`, a head of `table`. Its arguments must outlive it.
class GroupCommitter {
 public:
  GroupCommitter(const table::Table& table, HeadFiles& planned, const RepairContext& context);
  ~GroupCommitter();

  /// Commits the groups as one snapshot of the table's branch. The snapshot includes the remapped concurrent
  /// deletes, and drops the deletes that become dangling. Adds the outcome to `result`.
  GroupOutcomes commit(std::vector<VerifiedGroup> groups, StepResult& result);

 private:
  struct LaterHead;

  /// Sets each group's `concurrent`. Returns true if all the groups can be committed on `head`.
  bool catch_up(const table::Table& current, const Snapshot* head, std::vector<VerifiedGroup>& groups);
  table::DeleteChange deletes_of(const std::vector<VerifiedGroup>& groups) const;
  const HeadFiles& latest() const;

  const table::Table& table_;
  HeadFiles& planned_;
  const RepairContext& context_;
  DeleteRemapper remapper_;
  /// The last head that was examined, so that each attempt reads only what is new since the previous one.
  std::unique_ptr<LaterHead> later_;
};

}  // namespace icekeel::maintain
