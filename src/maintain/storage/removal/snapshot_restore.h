#pragma once

#include <string>

#include "maintain/step.h"
#include "table/quarantine/records.h"

namespace icekeel::maintain {

struct SnapshotRestore {
  table::CommitResult commit;
  /// Out of quarantine.
  table::Tally restored;
};

/// Brings an expired snapshot back under a new ref, of the type and retention of `like`, with its files from
/// whichever records hold them. Its id and sequence number cannot be used again, so the ref names a new
/// snapshot, with no parent, over the old manifests. Their entries keep their sequence numbers and row ids.
/// Throws if any file is gone for good.
SnapshotRestore restore_snapshot(const table::Table& table, const Snapshot& expired, const std::string& name,
                                 SnapshotRef like, const RepairContext& context);

/// A REST catalog drops a ref that is made just as its snapshot expires, since no requirement can say "no new
/// refs". This brings back any that the record's commit dropped, and returns a sentence for each.
std::vector<std::string> put_back_conflicted_refs(const table::Table& table,
                                                  const table::QuarantineRecord& record,
                                                  const RepairContext& context);

}  // namespace icekeel::maintain
