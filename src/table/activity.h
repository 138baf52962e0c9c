#pragma once

// Loads, plans, commits and repairs, as metrics and traces see them.

#include <functional>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

/// An operation that telemetry observes.
struct Activity {
  /// "load", "plan", "commit" or "repair".
  std::string_view kind;
  /// Null for a plan, which may span tables.
  const TableName* table = nullptr;
  /// A repair's action; or "schema", for a commit that changes one.
  std::string_view detail;
  /// For a load.
  const TableSource* source = nullptr;
};

/// Called on the thread that began the activity. `detail` may have become known meanwhile.
using ActivityEnd = std::function<void(std::string_view detail, std::string_view outcome)>;
using ActivityObserver = std::function<ActivityEnd(const Activity&)>;

/// For the rest of the process. Call it before any other thread starts.
void observe_activities(ActivityObserver observer);

/// A scope that reports one activity to the observers. The outcome is "failed" unless it is set.
class ActivityScope {
 public:
  explicit ActivityScope(const Activity& activity);
  ~ActivityScope();
  ActivityScope(const ActivityScope&) = delete;
  ActivityScope& operator=(const ActivityScope&) = delete;

  /// Both must point to static storage.
  std::string_view detail;
  std::string_view outcome = "failed";

 private:
  std::vector<ActivityEnd> ends_;
};

}  // namespace icekeel::table
