#pragma once

// A plan is a plain value: steps, each with a forecast.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/planners/expire.h"
#include "policy/action.h"
#include "policy/compact_options.h"

namespace icekeel::plan {

/// What a step does to the number of some kind of thing in the table.
struct Change {
  std::int64_t before = 0;
  std::int64_t removed = 0;
  std::int64_t added = 0;

  std::int64_t after() const { return before - removed + added; }
};

struct Forecast {
  // Absent where the step does not aim to change them.
  std::optional<Change> data_files;
  std::optional<Change> delete_files;
  std::optional<Change> manifests;
  std::optional<Change> snapshots;

  std::int64_t bytes_read = 0;
  // Absent where unknown. A rewrite frees nothing: its inputs stay until their snapshots expire.
  std::optional<std::int64_t> bytes_freed = 0;
  std::optional<std::int64_t> objects_deleted = 0;
};

/// What a step on an object store is likely to cost, in US dollars.
struct Cost {
  /// GET and HEAD; then PUT, COPY and LIST.
  std::int64_t read_requests = 0;
  std::int64_t write_requests = 0;
  double requests_usd = 0;
  /// For the files in quarantine, until they are purged.
  double quarantine_usd = 0;
  /// The change in the bill for storage. Absent where unknown.
  std::optional<double> monthly_storage_usd;
};

struct StepPartition {
  int spec_id = 0;
  PartitionKey key;
  /// Data files for `compact`, delete files for `compact-deletes`.
  std::int64_t files_removed = 0;
  std::int64_t files_added = 0;
  std::int64_t bytes_read = 0;
  /// For `compact-deletes`, the kinds that it takes; engines treat them differently.
  bool has_position_deletes = false;
  bool has_equality_deletes = false;
  /// Its live position deletes are merged, not just its dangling ones dropped.
  bool merges_position_deletes = false;
  /// For `compact`: the `hash_path` of the data files that it replaces. Each group stands or falls alone.
  std::vector<std::vector<std::uint64_t>> file_groups;
};

struct ExpiryStep {
  policy::Retention retention;
  Expiry expiry;

  /// An age that keeps all that the plan keeps on `main`, for engines that take nothing else.
  std::int64_t covering_age_ms(std::int64_t now_ms) const;
};

/// Files that are younger may belong to a commit that is still being made.
constexpr std::int64_t orphan_age_ms = 3 * day_ms;

struct Step {
  table::TableName table;
  std::optional<std::string> table_uuid;
  std::string location;
  int format_version = 0;
  /// The snapshot that it was planned on.
  std::optional<std::string> snapshot_id;

  policy::Action action = policy::Action::compact;
  /// What it does, in a sentence.
  std::string summary;
  Forecast forecast;
  /// Absent on local disk.
  std::optional<Cost> cost;
  /// What the reader should know before running it.
  std::vector<std::string> notes;

  policy::Thresholds thresholds;
  /// Those of `partitions`; for `compact-manifests`, those whose manifests are rewritten.
  std::map<int, PartitionSpec> specs;
  /// Best gain first.
  std::vector<StepPartition> partitions;
  policy::CompactOptions compact;
  /// For `compact`: what it sorts by, in words. Empty for a bin-pack.
  std::string sort_order;
  std::optional<ExpiryStep> expiry;
  /// For `orphans`: files that are younger are spared.
  std::int64_t orphan_min_age_ms = orphan_age_ms;
  /// A budget or a settling time bounds it, so a statement that would do more must not be printed.
  bool is_bounded = false;
  /// The table has files under several specs, so an unpartitioned one does not stand for all of it.
  bool has_mixed_specs = false;
  /// A sink upserts into the table, so no statement may move rows to another spec.
  bool is_upserted = false;
  /// Another table's files may lie in this one's folder, and would be taken for orphans.
  bool shares_folder = false;
  /// Something under the location that we spare, and that another engine's search for orphans would delete.
  std::string at_risk_from_engines;
};

/// Something that the plan leaves undone, and why.
struct PlanNote {
  table::TableName table;
  std::string message;
};

struct Plan {
  /// A table's steps are together, in the order of Action.
  std::vector<Step> steps;
  std::vector<PlanNote> notes;
  /// Empty unless a step has a cost.
  std::string cost_assumptions;

  void append(Plan other);
  std::int64_t bytes_read() const;
  /// Of the steps for which it is known.
  std::int64_t bytes_freed() const;
};

}  // namespace icekeel::plan
