#include "server/serve.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/text.h"
#include "catalog/describe.h"
#include "cli/command.h"
#include "cli/flags/fleet_flags.h"
#include "io/local_store.h"

namespace icekeel::cli {
namespace {

struct ServeFlags {
  FleetFlags fleet;
  std::string listen = "127.0.0.1:9480";
  std::string token_file;
  bool allows_anonymous = false;
  std::optional<std::int64_t> interval_ms;
  std::optional<std::int64_t> deep_ms;
};

std::string serving_token(const ServeFlags& flags, const server::ListenAddress& address,
                          const Session& session) {
  const std::string& path = flags.token_file;
  std::string token(
      trim(path.empty()
               ? std::string(find_property(session.access().environment, "ICEKEEL_TOKEN").value_or(""))
               : in_file("--token-file", path, [&] { return io::make_local_store()->read(path, 4 * kib); })));
  if (token.empty() && !path.empty())
    throw Error(ErrorKind::usage, fmt::format("--token-file: {} is empty", path));
  if (token.empty() && !address.is_loopback() && !flags.allows_anonymous) {
    throw Error(ErrorKind::usage,
                fmt::format("--listen: other machines could reach {}, and there is no token", address.host),
                "Set ICEKEEL_TOKEN or pass --token-file; or pass --allow-anonymous to show them the tables' "
                "names and figures.");
  }
  register_secret(token);
  return token;
}

void run_serve(const ServeFlags& flags, Session& session) {
  if (session.wants_json() || !session.metrics_out().empty())
    throw Error(ErrorKind::usage, "`serve` never ends, so it has no --json or --metrics-out",
                "See --log-format, and /metrics.");
  server::ServeSettings settings{
      .address = server::parse_listen_address(flags.listen),
      .select = [&] { return flags.fleet.analysis.select(session); },
      .selection = join(flags.fleet.analysis.tables, " ") + "\n" + join(flags.fleet.analysis.excluded, " "),
      .fleet = flags.fleet.settings(),
      .interval_ms = std::clamp<std::int64_t>(flags.interval_ms.value_or(minute_ms), 1, day_ms),
      .storage_scan_ms = flags.deep_ms.value_or(day_ms)};
  settings.token = serving_token(flags, settings.address, session);
  // A catalog that is not configured is refused now, while a person can still see why.
  if (flags.fleet.analysis.tables.empty()) catalog::describe_catalog(session.access());
  terminal::Streams& streams = session.streams();
  session.defer_interrupts();
  server::serve(
      session.engine(), std::move(settings),
      {.info = [&](std::string_view text) { streams.log(text); },
       .error = [&](const Error& error,
                    std::string_view table) { streams.report(error, without_secrets(std::string(table))); }});
}

Runner declare_serve(Flags& flags) {
  auto options = std::make_shared<ServeFlags>();
  options->fleet.declare(flags);
  flags.text("--listen", "HOST:PORT", options->listen, "The address to listen on. Default: 127.0.0.1:9480");
  flags.text("--token-file", "FILE", options->token_file,
             "A file with the token that requests must present. Default: ICEKEEL_TOKEN");
  flags.toggle("--allow-anonymous", options->allows_anonymous, "Listen beyond loopback without a token");
  flags.age("--interval", options->interval_ms, "Time between refreshes. Default: 1m");
  flags.age("--deep-every", options->deep_ms,
            "Time between scans for a table's orphan files; 0s for never. Default: 1d");
  return [options](Session& session) { run_serve(*options, session); };
}

}  // namespace

Command serve_command() {
  return {"serve", "Watch tables: serve their metrics and report, and repair what a policy allows",
          "  icekeel serve -c prod\n"
          "  icekeel serve -c prod --policy policy.yaml --listen 0.0.0.0:9480 --token-file token",
          declare_serve};
}

}  // namespace icekeel::cli
