#pragma once

// Counts this process's commits, schema changes and repairs.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "table/table.h"

namespace icekeel::telemetry {

/// The labels of one counter.
struct CounterKey {
  /// "commit", "schema_change" or "repair".
  std::string kind;
  std::string catalog;
  std::string table;
  /// Empty except for a repair.
  std::string action;
  std::string outcome;

  auto operator<=>(const CounterKey&) const = default;
};

/// The number and total duration of the activities under one key.
struct CounterValue {
  std::int64_t count = 0;
  double seconds = 0;
};

/// The process's activity counters. Thread-safe.
class ActivityCounters {
 public:
  /// Returns counters that start counting now. Call it before any other thread starts.
  static std::shared_ptr<ActivityCounters> start(bool keeps_sources);

  std::map<CounterKey, CounterValue> entries() const;
  /// The tables that were loaded since the last call, if `keeps_sources` was set.
  std::vector<table::TableSource> take_sources();

 private:
  mutable Mutex mutex_;
  std::map<CounterKey, CounterValue> entries_ GUARDED_BY(mutex_);
  std::map<table::TableName, table::TableSource> sources_ GUARDED_BY(mutex_);
};

/// A table's `catalog` label: its catalog's name, or the folder that was named in its place.
std::string catalog_label(const table::TableName& name);

}  // namespace icekeel::telemetry
