#include "table/activity.h"

namespace icekeel::table {
namespace {

std::vector<ActivityObserver>& activity_observers() {
  static std::vector<ActivityObserver> observers;
  return observers;
}

}  // namespace

void observe_activities(ActivityObserver observer) {
  activity_observers().push_back(std::move(observer));
}

ActivityScope::ActivityScope(const Activity& activity) : detail(activity.detail) {
  for (const ActivityObserver& observer : activity_observers()) ends_.push_back(observer(activity));
}

ActivityScope::~ActivityScope() {
  for (const ActivityEnd& end : ends_) {
    if (end) end(detail, outcome);
  }
}

}  // namespace icekeel::table
