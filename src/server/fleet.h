#pragma once

// The latest that is known of many tables.

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "health/policy.h"
#include "server/vitals.h"

namespace icekeel {

struct Watched {
  TableSource source;
  Upkeep upkeep;
  /// Null while the table cannot be read, and then `failure` says why.
  std::shared_ptr<const Vitals> vitals;
  std::optional<Error> failure;
  std::optional<DeepLook> deep;
  std::optional<Lag> lag;
  std::int64_t read_errors = 0;
  std::int64_t access_errors = 0;
};

/// It never changes, so it can be read while the next one is made.
struct FleetState {
  std::vector<Watched> tables;
  /// Absent until a refresh has ended well.
  std::optional<std::int64_t> refreshed_ms;
  double refresh_seconds = 0;
  std::int64_t refreshes = 0;
  std::int64_t failed_refreshes = 0;
  std::int64_t surveys = 0;
};

struct FleetSettings {
  Access access;
  Resources resources;
  SurveyOptions options;
  Invocation invocation;
  const Policy& policy;
  /// The catalog that holds the sources of replicas, under the same names. May be empty.
  std::string replicas_of;
  /// Time alone can raise a finding, so an unchanged table is surveyed again after this long.
  std::int64_t resurvey_ms = hour_ms;
  /// Told when a table starts to fail, or fails in a new way.
  std::function<void(const TableName&, const Error&)> on_failure;
};

/// Tells a table from any other that is watched.
std::string key_of(const TableName& name);

/// One thread refreshes it, while any may read it.
class Fleet {
 public:
  explicit Fleet(FleetSettings settings) : settings_(std::move(settings)) {}

  /// Surveys the tables whose metadata file has changed. If `select` throws so does this, and the figures
  /// stay.
  void refresh(const std::function<std::vector<TableSource>()>& select);
  /// Looks at the tables whose last deep look is `every_ms` old. It starts none after `for_ms`.
  void refresh_deep_looks(std::int64_t every_ms, std::int64_t for_ms, const RowResources& resources);
  /// After a repair, which can change a table's storage and not its metadata. From any thread.
  void mark_changed(const TableName& name, bool has_lost_orphans);

  std::shared_ptr<const FleetState> state() const;
  /// The page of `doctor --html`.
  std::string report() const;

 private:
  void update(Watched& table, bool is_marked) const;
  void add_lags(std::vector<Watched>& tables) const;
  void publish(FleetState state);

  FleetSettings settings_;
  mutable std::mutex mutex_;
  std::shared_ptr<const FleetState> state_ = std::make_shared<FleetState>();
  /// By key: whether its orphans were taken.
  std::map<std::string, bool> marked_;
};

}  // namespace icekeel
