#pragma once

// The latest that is known of many tables.

#include <functional>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "telemetry/table_metrics.h"

namespace icekeel::telemetry {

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

/// It never changes, so it can be read while the next one is made.
struct FleetState {
  std::vector<WatchedTable> tables;
  /// Absent until a refresh has ended well.
  std::optional<std::int64_t> refreshed_ms;
  double refresh_seconds = 0;
  std::int64_t refreshes = 0;
  std::int64_t failed_refreshes = 0;
  std::int64_t analyses = 0;

  std::vector<table::TableSource> sources() const;
};

/// How a fleet's tables are looked at.
struct FleetSettings {
  policy::AnalysisOptions options;
  /// Each table's metrics then include its draft plan, which takes a few more requests.
  bool drafts_plans = false;
  /// The catalog that holds the sources of replicas, under the same names. May be empty.
  std::string replicas_of;
  /// Time alone can raise a finding, so an unchanged table is surveyed again after this long.
  std::int64_t reanalyze_ms = hour_ms;
  /// Told when a table starts to fail, or fails in a new way.
  std::function<void(const table::TableName&, const Error&)> on_failure = [](const table::TableName&,
                                                                             const Error&) {};
};

/// One thread refreshes it, while any may read it.
class Fleet {
 public:
  Fleet(const engine::Engine& engine, FleetSettings settings);

  /// Surveys the tables whose metadata file has changed. If `select` throws so does this, and the figures
  /// stay.
  void refresh(const std::function<std::vector<table::TableSource>()>& select);
  /// Looks at the tables whose last deep look is `every_ms` old. It starts none after `for_ms`.
  void refresh_storage_scans(std::int64_t every_ms, std::int64_t for_ms);
  /// After a repair, which can change a table's storage and not its metadata. From any thread.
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
  /// By table: whether its orphans were taken.
  std::map<table::TableName, bool> marked_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::telemetry
