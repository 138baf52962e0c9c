#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/manifest_stats.h"
#include "policy/analysis_options.h"
#include "policy/retention.h"
#include "policy/thresholds.h"
#include "table/history/snapshot_ages.h"
#include "table/ownership/ownership.h"
#include "table/quarantine/records.h"
#include "table/upserts.h"

namespace icekeel::analysis {

/// All that the planners and the rules know of a table. They read no file and no clock.
struct TableAnalysis {
  table::Table table;
  /// The one examined; absent if the table has none.
  std::optional<std::int64_t> snapshot_id;
  std::int64_t now_ms = 0;
  policy::Thresholds thresholds;
  policy::Retention retention;
  table::SnapshotAges ages;
  table::Ownership ownership;
  /// Absent if it cannot be read.
  std::optional<table::QuarantineSummary> quarantine;
  /// Quarantine records that are due to be purged, or that a killed run left unfinished.
  std::int64_t quarantine_records_due = 0;
  policy::CompactOptions compact;
  policy::RepairLimits limits;
  std::vector<policy::BadProperty> bad_properties;
  ManifestStats stats;
  /// Why the snapshot may have lost or doubled rows; empty if nothing suggests it. The older snapshots are
  /// then the way back, so nothing is rewritten, expired or deleted.
  std::string damage;
  /// Over `stats.delete_files`.
  table::DeleteIndex deletes{{}};
  /// By delete file: whether it applies to any live data file. The rest dangle.
  std::vector<bool> live_deletes;
  /// By data file: whether `compact.where` lets it be rewritten. Empty if there is no such condition.
  std::vector<bool> within_where;
  /// By data file: whether its range on the sort order overlaps another's in its partition. Empty if there is
  /// no order.
  std::vector<bool> overlapping;
  /// By data file, beside that: its place when they are put in order of their lower bounds.
  std::vector<std::uint32_t> sort_ranks;
  /// By data file: whether its entry names a sort order that is not the table's. Empty if none can.
  std::vector<bool> in_other_order;
  /// The total size of the files in the metadata log that still exist.
  std::int64_t metadata_log_bytes = 0;
  catalog::ManagedMaintenance maintenance;
  /// Present if a sink upserts into the table. Its rows must then stay under their specs.
  std::optional<table::LastUpsert> last_upsert;

  const TableMetadata& metadata() const { return table.metadata; }
  const Snapshot* snapshot() const { return table.metadata.find_snapshot(snapshot_id); }
  bool is_current() const { return snapshot_id == table.metadata.current_snapshot_id; }
  const PartitionSpec& spec_of(const PartitionStats& partition) const {
    return stats.specs.at(partition.spec_id);
  }
};

/// By delete file: whether it applies to some data file for which `counts` is true.
std::vector<bool> deletes_in_use(const TableAnalysis& analysis,
                                 const std::function<bool(std::size_t data_file)>& counts);

TableAnalysis analyze_table(table::Table table, const policy::AnalysisOptions& options,
                            const AnalysisResources& resources);

/// The rest of a survey, for a census already taken.
TableAnalysis make_analysis(table::Table table, const Snapshot* snapshot, ManifestStats stats,
                            const policy::AnalysisOptions& options);

}  // namespace icekeel::analysis
