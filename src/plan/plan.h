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
#include "table/statistics.h"

namespace icekeel::plan {

/// How a step changes a count, such as the table's number of data files.
struct Change {
  std::int64_t before = 0;
  std::int64_t removed = 0;
  std::int64_t added = 0;

  std::int64_t after() const { return before - removed + added; }
};

/// The expected effects of a step. A step's result reports the actual effects in the same form.
struct Forecast {
  // Each is absent if the step does not aim to change that count.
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
  /// Reads are GET and HEAD; writes are PUT, COPY and LIST.
  std::int64_t read_requests = 0;
  std::int64_t write_requests = 0;
  double requests_usd = 0;
  /// The cost of storing quarantined files until they are purged.
  double quarantine_usd = 0;
  /// The change in the monthly storage bill. Absent if unknown.
  std::optional<double> monthly_storage_usd;
};

/// The work of a `compact` or `compact-deletes` step in one partition.
struct StepPartition {
  int spec_id = 0;
  PartitionKey key;
  /// Data files for `compact`, delete files for `compact-deletes`.
  std::int64_t files_removed = 0;
  std::int64_t files_added = 0;
  std::int64_t bytes_read = 0;
  /// For `compact-deletes`: the kinds of delete file that it rewrites. Engines treat them differently.
  bool has_position_deletes = false;
  bool has_equality_deletes = false;
  /// The partition's live position deletes are merged. Otherwise only the dangling ones are dropped.
  bool merges_position_deletes = false;
  /// For `compact`: the `hash_path` of each data file to replace, by file group. Each group succeeds or fails
  /// independently.
  std::vector<std::vector<std::uint64_t>> file_groups;
};

/// The details of an `expire` step: the retention that it applies, and the snapshots that it removes.
struct ExpiryStep {
  policy::Retention retention;
  Expiry expiry;

  /// A maximum snapshot age that retains every snapshot that the plan keeps on `main`, for engines that
  /// accept only an age.
  std::int64_t covering_age_ms(std::int64_t now_ms) const;
};

/// The details of an `expire-rows` step.
struct RowExpiryStep {
  int field_id = 0;
  /// Rows before this time are old. It is fixed when the step is planned.
  std::int64_t cutoff_ms = 0;
  bool is_exact = false;
  double max_share = 1;
  /// The `hash_path` of each data file that the step may change.
  std::vector<std::uint64_t> files;
  /// The rows of the files that seem wholly old.
  std::int64_t rows = 0;
};

/// The default minimum age of an orphan file. Younger files may belong to a commit in progress.
constexpr std::int64_t orphan_age_ms = 3 * day_ms;

/// One maintenance action on one table, with its forecast and everything needed to run it.
struct Step {
  table::TableName table;
  std::optional<std::string> table_uuid;
  std::string location;
  int format_version = 0;
  /// The snapshot that the step was planned on.
  std::optional<std::string> snapshot_id;
  /// The branch that a rewrite commits to.
  std::string branch{main_branch};

  policy::Action action = policy::Action::compact;
  /// What the step does, in a sentence.
  std::string summary;
  Forecast forecast;
  /// Absent on local disk.
  std::optional<Cost> cost;
  /// What the user should know before running the step.
  std::vector<std::string> notes;

  policy::Thresholds thresholds;
  /// Every spec that live files use; for `compact-manifests`, the specs whose manifests are rewritten.
  std::map<int, PartitionSpec> specs;
  /// Ordered by gain, largest first.
  std::vector<StepPartition> partitions;
  policy::CompactOptions compact;
  /// For `compact`: the sort order, as text to display. Empty for a bin-pack.
  std::string sort_order;
  std::optional<ExpiryStep> expiry;
  /// For `expire`: it also drops the schemas and specs that nothing uses.
  bool cleans_metadata = false;
  std::optional<RowExpiryStep> row_expiry;
  /// For `analyze`.
  std::optional<table::StatisticsRequest> statistics;
  /// For `analyze` and `expire-rows`: the names of the columns that it reads.
  std::vector<std::string> columns;
  /// For `orphans`: younger files are kept.
  std::int64_t orphan_min_age_ms = orphan_age_ms;
  /// `--budget` or `--settled-for` limits the step, so no SQL statement that would do more may be printed.
  bool is_bounded = false;
  /// The table has files under several specs, so an unpartitioned spec does not cover the whole table.
  bool has_mixed_specs = false;
  /// A sink upserts into the table, so no statement may move rows to another spec.
  bool is_upserted = false;
  /// Another table's files may be in this table's folder, and would be mistaken for orphans.
  bool shares_folder = false;
  /// Describes files in the table's location that icekeel keeps, but that another engine's orphan removal
  /// would delete.
  std::string at_risk_from_engines;
  /// The Hive table whose files the table has adopted, and which another engine's expiry would delete.
  std::string adopted_from;
};

/// Work that the plan leaves out, and why.
struct PlanNote {
  table::TableName table;
  std::string message;
};

/// An ordered list of maintenance steps for one or more tables.
struct Plan {
  /// Each table's steps are consecutive, in the order of `Action`.
  std::vector<Step> steps;
  std::vector<PlanNote> notes;
  /// Empty unless a step has a cost.
  std::string cost_assumptions;

  void append(Plan other);
  std::int64_t bytes_read() const;
  /// The total over the steps for which it is known.
  std::int64_t bytes_freed() const;
};

}  // namespace icekeel::plan
