#pragma once

#include <string>

#include "maintain/step.h"
#include "table/quarantine/records.h"

namespace icekeel::maintain {

/// The outcome of restoring an expired snapshot.
struct SnapshotRestore {
  table::CommitResult commit;
  /// The files that were restored from quarantine.
  table::Tally restored;
};

/// Restores an expired snapshot under a new ref, with the type and retention of `like`, and restores its
/// files from whichever records hold them. A snapshot id and sequence number cannot be reused, so the ref
/// points to a new, parentless snapshot over the old manifests. Their entries keep their sequence numbers and
/// row ids. Throws if any file is permanently gone.
SnapshotRestore restore_snapshot(const table::Table& table, const Snapshot& expired, const std::string& name,
                                 SnapshotRef like, const RepairContext& context);

/// A REST catalog drops a ref that is created just as its snapshot expires, since no update requirement can
/// say "no new refs". This restores any ref that the record's commit dropped, and returns a note for each.
std::vector<std::string> put_back_conflicted_refs(const table::Table& table,
                                                  const table::QuarantineRecord& record,
                                                  const RepairContext& context);

}  // namespace icekeel::maintain
