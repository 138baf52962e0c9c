#pragma once

#include "base/mutex.h"
#include "engine/engine.h"
#include "layout/workload.h"

namespace icekeel::engine {

/// The query logs that a policy names, read at most once an hour for all the tables. Thread-safe.
class QueryLogCache {
 public:
  /// By field id: the share of the table's logged queries that filter on the column. Nothing if there are too
  /// few to tell; or, with a warning, if the logs cannot be read.
  std::optional<std::map<int, double>> filter_shares(const Engine& engine, const table::Table& table,
                                                     const policy::AnalysisOptions& options);

 private:
  Mutex mutex_;
  /// By their sources, with the time of reading.
  std::map<std::vector<std::string>, std::pair<std::int64_t, std::optional<layout::Workload>>> logs_
      GUARDED_BY(mutex_);
};

}  // namespace icekeel::engine
