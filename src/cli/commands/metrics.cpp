#include "base/json/json.h"
#include "cli/command.h"
#include "cli/flags/fleet_flags.h"
#include "telemetry/cloudwatch.h"
#include "telemetry/metrics_file.h"
#include "telemetry/prometheus.h"

namespace icekeel::cli {
namespace {

struct MetricsFlags {
  FleetFlags fleet;
  bool is_deep = false;
  std::string cloudwatch;
  std::optional<std::int64_t> partitions;
};

void send_to_cloudwatch(const MetricsFlags& flags, const telemetry::FleetState& fleet, Session& session) {
  constexpr std::int64_t usual_partitions = 20;
  const Json data = telemetry::cloudwatch_data(fleet, flags.partitions.value_or(usual_partitions));
  if (!session.is_dry_run()) telemetry::publish_to_cloudwatch(session.access(), flags.cloudwatch, data);
  if (session.wants_json())
    return session.finish_json({{"namespace", flags.cloudwatch}, {"metric_data", data}});
  session.streams().print(fmt::format(
      "{} {} to CloudWatch.\n", session.is_dry_run() ? "This is a dry run: it would publish" : "Published",
      counted(std::ssize(data), "value")));
}

void run_metrics(const MetricsFlags& flags, Session& session) {
  if (flags.cloudwatch.starts_with("AWS/"))
    throw Error(ErrorKind::usage, "--cloudwatch: namespaces under AWS/ are reserved");
  telemetry::Fleet fleet(session.engine(), flags.fleet.settings());
  fleet.refresh([&] { return flags.fleet.analysis.select(session); });
  if (flags.is_deep) fleet.refresh_storage_scans(0, INT64_MAX);
  const auto state = fleet.state();
  for (const telemetry::WatchedTable& table : state->tables) {
    if (table.failure) session.report({table.source.name, *table.failure});
  }
  const std::string text = telemetry::to_prometheus({.fleet = *state, .now_ms = current_time_ms()});
  if (!session.metrics_out().empty()) telemetry::write_metrics_file(session.metrics_out(), text);
  if (!flags.cloudwatch.empty()) {
    send_to_cloudwatch(flags, *state, session);
  } else if (session.wants_json()) {
    session.finish_json({{"prometheus", text}});
  } else if (session.metrics_out().empty()) {
    session.streams().print(text);
  }
}

Runner declare_metrics(Flags& flags) {
  auto options = std::make_shared<MetricsFlags>();
  options->fleet.declare(flags);
  flags.toggle("--deep", options->is_deep,
               "Also list each table's orphans, and time the planning of a full scan");
  flags.text(
      "--cloudwatch", "NAMESPACE", options->cloudwatch,
      "Publish to this CloudWatch namespace instead, with the metric names of AWS's monitoring sample");
  flags.count("--cloudwatch-partitions", 0, options->partitions,
              "How many of a table's largest partitions get their own metrics. Default: 20");
  return [options](Session& session) { run_metrics(*options, session); };
}

}  // namespace

Command metrics_command() {
  return {"metrics", "Print the tables' health for Prometheus, or publish it to CloudWatch",
          "  icekeel metrics -c prod --metrics-out /var/lib/node_exporter/icekeel.prom\n"
          "  icekeel metrics -c glue 'sales.*' --cloudwatch Iceberg",
          declare_metrics};
}

}  // namespace icekeel::cli
