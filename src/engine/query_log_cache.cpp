#include "engine/query_log_cache.h"

#include "base/cancellation.h"
#include "layout/binding.h"
#include "layout/logs/query_log.h"

namespace icekeel::engine {

std::optional<std::map<int, double>> QueryLogCache::filter_shares(const Engine& engine,
                                                                  const table::Table& table,
                                                                  const policy::AnalysisOptions& options) {
  constexpr std::size_t fewest_scans = 30;
  const MutexLock lock(mutex_);
  auto& [read_ms, workload] = logs_[options.query_sources];
  if (options.now_ms - read_ms >= hour_ms) {
    try {
      workload.emplace(options.now_ms, [](const std::string&) { return true; })
          .add(
              [&](const layout::LogSink& sink) {
                layout::read_query_logs(engine.access(), options.query_sources, sink);
              },
              engine.resources());
    } catch (const Error& error) {
      workload.reset();
      check_cancelled();
      engine.events().warn(
          fmt::format("the policy's queries cannot be read, so no drift is looked for: {}", error.what()));
    }
    read_ms = options.now_ms;
  }
  const std::vector<layout::TableScan> scans =
      workload ? workload->of(table.name.id).scans : std::vector<layout::TableScan>();
  if (scans.size() < fewest_scans) return std::nullopt;
  return layout::filter_shares(scans, table.metadata.current_schema());
}

}  // namespace icekeel::engine
