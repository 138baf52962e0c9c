#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/manifest_stats.h"
#include "analysis/old_rows.h"
#include "policy/analysis_options.h"
#include "policy/retention.h"
#include "policy/thresholds.h"
#include "table/history/snapshot_ages.h"
#include "table/ownership/ownership.h"
#include "table/quarantine/records.h"
#include "table/stored_layout.h"
#include "table/upserts.h"

namespace icekeel::analysis {

/// Where a data file lies in its table's sort order or layout.
struct SortExtent {
  /// The ranks of its two ends among those of its partition's files. Both are zero if it has no bounds.
  std::uint32_t start = 0;
  std::uint32_t end = 0;
  std::uint16_t first_leaf = 0;
  std::uint16_t last_leaf = 0;
};

/// Everything that the planners and the diagnosis rules know about a table. They read no file and no clock.
struct TableAnalysis {
  table::Table table;
  /// The analyzed snapshot; absent if the table has none.
  std::optional<std::int64_t> snapshot_id;
  std::int64_t now_ms = 0;
  policy::Thresholds thresholds;
  policy::Retention retention;
  table::SnapshotAges ages;
  table::Ownership ownership;
  /// Absent if the quarantine cannot be read.
  std::optional<table::QuarantineSummary> quarantine;
  /// Quarantine records that are due to be purged, or that a killed run left unfinished.
  std::int64_t quarantine_records_due = 0;
  std::optional<table::Layout> layout;
  /// Why the table's layout cannot be read; empty if it can, or if there is none.
  std::string layout_problem;
  /// By field id: the share of the logged queries that filter on the column. Present only if the table has a
  /// layout, and the policy names a log that has enough of its queries.
  std::optional<std::map<int, double>> filter_shares;
  policy::CompactOptions compact;
  policy::RepairLimits limits;
  std::vector<policy::BadProperty> bad_properties;
  ManifestStats stats;
  /// Why the snapshot may have lost or duplicated rows; empty if nothing suggests that. Recovery would need
  /// the older snapshots, so nothing is then rewritten, expired or deleted.
  std::string damage;
  /// An index of `stats.delete_files`.
  table::DeleteIndex deletes{{}};
  /// For each delete file, whether it applies to any live data file. The others are dangling.
  std::vector<bool> live_deletes;
  /// For each data file, whether `compact.where` selects it. Empty if there is no filter.
  std::vector<bool> within_where;
  /// For each data file, whether its bounds on the sort order overlap those of another file in its partition.
  /// Empty if the table has neither a sort order nor a layout.
  std::vector<bool> overlapping;
  /// For each data file, its rank by lower bound. Filled in together with `overlapping`.
  std::vector<std::uint32_t> sort_ranks;
  /// For each data file. Filled in together with `overlapping`.
  std::vector<SortExtent> extents;
  /// For each data file, whether it is older than the layout, and would gain from a rewrite even by itself.
  /// Empty without a layout.
  std::vector<bool> predates_layout;
  /// For each data file, whether its entry names a sort order other than the table's. Empty if the table has
  /// had no other order.
  std::vector<bool> in_other_order;
  /// Absent unless the table has a row retention.
  std::optional<OldRows> old_rows;
  /// The total size of the files in the metadata log that still exist.
  std::int64_t metadata_log_bytes = 0;
  catalog::ManagedMaintenance maintenance;
  /// Present if a sink upserts into the table. Its rows must then stay under their specs.
  std::optional<table::LastUpsert> last_upsert;

  const TableMetadata& metadata() const { return table.metadata; }
  const Snapshot* snapshot() const { return table.metadata.find_snapshot(snapshot_id); }
  bool is_current() const { return snapshot_id == table.metadata.current_snapshot_id; }
  /// Whether the snapshot is the head of the branch that repairs act on.
  bool is_head() const { return snapshot() == table.head(); }
  const PartitionSpec& spec_of(const PartitionStats& partition) const {
    return stats.specs.at(partition.spec_id);
  }
};

/// Returns, for each delete file, whether it applies to a data file for which `counts` is true.
std::vector<bool> deletes_in_use(const TableAnalysis& analysis,
                                 const std::function<bool(std::size_t data_file)>& counts);

TableAnalysis analyze_table(table::Table table, const policy::AnalysisOptions& options,
                            const AnalysisResources& resources);

/// Builds an analysis from manifest statistics that were already collected.
TableAnalysis make_analysis(table::Table table, const Snapshot* snapshot, ManifestStats stats,
                            const policy::AnalysisOptions& options);

}  // namespace icekeel::analysis
