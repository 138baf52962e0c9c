#pragma once

// The latest known state of many tables, for `metrics` and `serve`.

#include <functional>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "telemetry/table_metrics.h"

namespace icekeel::telemetry {

/// One monitored table, with its latest metrics and error counts.
struct WatchedTable {
  table::TableSource source;
  policy::MaintenancePolicy maintenance;
  /// Null while the table cannot be read, and then `failure` says why.
  std::shared_ptr<const TableMetrics> metrics;
  std::optional<Error> failure;
  std::optional<StorageScan> storage_scan;
  std::optional<replica::Lag> lag;
  std::int64_t read_errors = 0;
  std::int64_t access_errors = 0;
};

/// An immutable view of all the monitored tables, which can be read while the next one is built.
struct FleetState {
  std::vector<WatchedTable> tables;
  /// Absent until a refresh has succeeded.
  std::optional<std::int64_t> refreshed_ms;
  double refresh_seconds = 0;
  std::int64_t refreshes = 0;
  std::int64_t failed_refreshes = 0;
  std::int64_t analyses = 0;

  std::vector<table::TableSource> sources() const;
};

/// The options for analyzing a fleet's tables.
struct FleetSettings {
  policy::AnalysisOptions options;
  /// Each table's metrics then include its draft plan, which takes a few more requests.
  bool drafts_plans = false;
  /// The catalog that holds the sources of replicas, under the same names. May be empty.
  std::string replicas_of;
  /// Time alone can raise a finding, so an unchanged table is analyzed again after this long.
  std::int64_t reanalyze_ms = hour_ms;
  /// Called when a table starts to fail, or fails in a new way.
  std::function<void(const table::TableName&, const Error&)> on_failure = [](const table::TableName&,
                                                                             const Error&) {};
};

/// Keeps the metrics of a set of tables up to date. One thread refreshes it, while any thread may read it.
class Fleet {
 public:
  Fleet(const engine::Engine& engine, FleetSettings settings);

  /// Analyzes the tables whose metadata file has changed. If `select` throws so does this, and the old
  /// metrics stay.
  void refresh(const std::function<std::vector<table::TableSource>()>& select);
  /// Scans the storage of the tables whose last scan is `every_ms` old. It starts no scan after `for_ms`.
  void refresh_storage_scans(std::int64_t every_ms, std::int64_t for_ms);
  /// Call this after a repair, which can change a table's storage without changing its metadata. Thread-safe.
  void mark_changed(const table::TableName& name, bool has_lost_orphans);

  std::shared_ptr<const FleetState> state() const;

 private:
  void update(WatchedTable& table, bool is_marked, engine::Planner& planner) const;
  void add_lags(std::vector<WatchedTable>& tables) const;
  void publish(FleetState state);

  engine::Engine engine_;
  FleetSettings settings_;
  mutable Mutex mutex_;
  std::shared_ptr<const FleetState> state_ GUARDED_BY(mutex_) = std::make_shared<FleetState>();
  /// For each changed table, whether its orphans were removed.
  std::map<table::TableName, bool> marked_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::telemetry
