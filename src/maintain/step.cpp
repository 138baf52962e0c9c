#include "maintain/step.h"

namespace icekeel {

bool record_commit(const CommitResult& commit, StepResult& result) {
  if (commit.snapshot_id) result.snapshot_ids.push_back(*commit.snapshot_id);
  if (commit.outcome == CommitOutcome::committed) return true;
  result.status = commit.outcome == CommitOutcome::rejected ? StepStatus::conflict : StepStatus::unknown;
  result.reason = commit.reason;
  return false;
}

}  // namespace icekeel
