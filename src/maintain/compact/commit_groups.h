#pragma once

#include <memory>
#include <vector>

#include "maintain/compact/deletes/delete_remapper.h"
#include "maintain/step.h"
#include "table/write/snapshot_change.h"

namespace icekeel::maintain {

struct GroupOutcomes {
  std::vector<ProvedGroup> committed;
  /// Other writers have done something to their inputs that cannot be carried over.
  std::vector<ProvedGroup> conflicted;
};

/// The `replace` that puts the groups' outputs in the place of their inputs.
table::SnapshotChange change_of(const std::vector<ProvedGroup>& groups);

/// Commits groups that were read from `planned`, a head of `table`. Its arguments must outlive it.
class GroupCommitter {
 public:
  GroupCommitter(const table::Table& table, HeadFiles& planned, const RepairContext& context);
  ~GroupCommitter();

  /// As one snapshot of main, with the deletes that have arrived since, and without those that then apply to
  /// nothing. Adds what happened to `result`.
  GroupOutcomes commit(std::vector<ProvedGroup> groups, StepResult& result);

 private:
  struct LaterHead;

  /// Sets each group's `concurrent`. True if all can be committed on that head.
  bool catch_up(const table::Table& current, const Snapshot* head, std::vector<ProvedGroup>& groups);
  table::DeleteChange deletes_of(const std::vector<ProvedGroup>& groups) const;
  const HeadFiles& latest() const;

  const table::Table& table_;
  HeadFiles& planned_;
  const RepairContext& context_;
  DeleteRemapper remapper_;
  /// The last head that was looked at, so that an attempt reads only what is new since the one before.
  std::unique_ptr<LaterHead> later_;
};

}  // namespace icekeel::maintain
