#include "telemetry/activity_counters.h"

#include <chrono>
#include <ranges>

#include "table/activity.h"

namespace icekeel::telemetry {

std::string catalog_label(const table::TableName& name) {
  return name.catalog_argument.empty() ? name.catalog.value_or("") : name.catalog_argument;
}

std::shared_ptr<ActivityCounters> ActivityCounters::start(bool keeps_sources) {
  auto counters = std::make_shared<ActivityCounters>();
  table::observe_activities([keeps_sources, weak = std::weak_ptr(counters)](
                                const table::Activity& activity) -> table::ActivityEnd {
    const auto self = weak.lock();
    if (self && keeps_sources && activity.source != nullptr) {
      const MutexLock lock(self->mutex_);
      self->sources_.try_emplace(*activity.table, *activity.source);
    }
    if (!self || (activity.kind != "commit" && activity.kind != "repair")) return {};
    const CounterKey begun{std::string(activity.kind), catalog_label(*activity.table), activity.table->text};
    return [self, begun, start = std::chrono::steady_clock::now()](std::string_view detail,
                                                                   std::string_view outcome) {
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      const MutexLock lock(self->mutex_);
      const auto count = [&](const std::string& kind, std::string_view action) {
        self->mutex_.assume_held();
        CounterValue& entry =
            self->entries_[{kind, begun.catalog, begun.table, std::string(action), std::string(outcome)}];
        entry = {entry.count + 1, entry.seconds + seconds};
      };
      count(begun.kind, begun.kind == "repair" ? detail : "");
      if (detail == "schema") count("schema_change", "");
    };
  });
  return counters;
}

std::map<CounterKey, CounterValue> ActivityCounters::entries() const {
  const MutexLock lock(mutex_);
  return entries_;
}

std::vector<table::TableSource> ActivityCounters::take_sources() {
  const MutexLock lock(mutex_);
  const auto taken = std::exchange(sources_, {});
  return {std::from_range, std::views::values(taken)};
}

}  // namespace icekeel::telemetry
