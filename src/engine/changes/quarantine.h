#pragma once

#include "engine/changes/change.h"
#include "table/quarantine/record.h"

namespace icekeel::engine {

/// Selects a table's quarantine records, to restore or purge.
struct QuarantineRequest {
  std::string table;
  /// Empty means all; for a restore of files, the newest.
  std::string record_id;
};

/// All of the table's records, or the one of that id. A record that cannot be read is a warning.
std::vector<table::QuarantineRecord> find_quarantine_records(const Engine& engine, const table::Table& table,
                                                             const std::string& id);

ChangeResult restore_quarantined_files(const Engine& engine, const QuarantineRequest& request,
                                       const Approver& approve);
/// Restores the snapshot and its files under a tag, which is `restored-ID` if `tag` is empty.
ChangeResult restore_expired_snapshot(const Engine& engine, const QuarantineRequest& request,
                                      const std::string& snapshot_id, std::string tag,
                                      const Approver& approve);
ChangeResult purge_quarantine(const Engine& engine, const QuarantineRequest& request,
                              const Approver& approve);

}  // namespace icekeel::engine
