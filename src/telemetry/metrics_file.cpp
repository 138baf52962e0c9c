#include "telemetry/metrics_file.h"

#include "io/draft_file.h"
#include "telemetry/prometheus.h"

namespace icekeel::telemetry {

void write_metrics_file(const std::string& path, std::string_view text) {
  io::DraftFile file(path, "the metrics");
  file.append(text);
  file.close();
}

void write_run_metrics(const engine::Engine& engine, ActivityCounters& counters, const std::string& path) {
  // The command has already given the tables' warnings.
  Fleet fleet(engine.with_events({}), {});
  fleet.refresh([&] { return counters.take_sources(); });
  write_metrics_file(
      path,
      to_prometheus({.fleet = *fleet.state(), .counters = counters.entries(), .now_ms = current_time_ms()}));
}

}  // namespace icekeel::telemetry
