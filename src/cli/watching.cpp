#include "cli/watching.h"

#include "base/secrets.h"
#include "io/draft_file.h"
#include "server/prometheus.h"

namespace icekeel {

void WatchFlags::declare(Flags& flags) {
  survey.declare(flags);
  flags.text("--replicas-of", "CATALOG", replicas_of,
             "For their lag: where the sources of replicas are, under the same names");
}

std::vector<TableSource> WatchFlags::select(const Session& session) const {
  return select_tables(session.access(), survey.tables, survey.excluded);
}

FleetSettings WatchFlags::settings(Session& session) const {
  Resources resources = session.resources();
  resources.events.progress = Events().progress;
  return {.access = session.access(),
          .resources = resources,
          .options = survey.options(session),
          .invocation = survey.invocation(session),
          .policy = session.policy(),
          .replicas_of = replicas_of,
          .on_failure = [&session](const TableName& table, const Error& error) {
            session.streams().report(error, without_secrets(table.text));
          }};
}

void write_metrics_file(const std::string& path, std::string_view text) {
  DraftFile file(path, "the metrics");
  file.append(text);
  file.close();
}

void write_run_metrics(Session& session, Ledger& ledger, const std::string& path) {
  FleetSettings settings = WatchFlags().settings(session);
  // The command has said all this.
  settings.access.events = settings.resources.events = {};
  settings.on_failure = [](const TableName&, const Error&) {};
  Fleet fleet(std::move(settings));
  fleet.refresh([&] { return ledger.take_sources(); });
  write_metrics_file(
      path,
      to_prometheus({.fleet = *fleet.state(), .ledger = ledger.entries(), .now_ms = current_time_ms()}));
}

}  // namespace icekeel
