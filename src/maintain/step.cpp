#include "maintain/step.h"

namespace icekeel::maintain {

bool record_commit(const table::CommitResult& commit, StepResult& result) {
  if (commit.snapshot_id) result.snapshot_ids.push_back(*commit.snapshot_id);
  if (commit.outcome == table::CommitOutcome::committed) return true;
  result.status =
      commit.outcome == table::CommitOutcome::rejected ? StepStatus::conflict : StepStatus::unknown;
  result.reason = commit.reason;
  return false;
}

}  // namespace icekeel::maintain
