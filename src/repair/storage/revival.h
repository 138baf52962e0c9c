#pragma once

#include <string>

#include "repair/step.h"
#include "table/tally.h"

namespace icekeel {

struct Revival {
  CommitResult commit;
  /// Out of quarantine.
  Tally restored;
};

/// Brings an expired snapshot back under a new tag, with its files from whichever records hold them. Its id
/// and sequence number cannot be used again, so the tag names a new snapshot, with no parent, over the old
/// manifests. Their entries keep their sequence numbers and row ids. Throws if any file is gone for good.
Revival revive_snapshot(const Table& table, const Snapshot& expired, const std::string& tag,
                        const RepairContext& context);

}  // namespace icekeel
