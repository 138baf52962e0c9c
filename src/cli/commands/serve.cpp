#include <algorithm>
#include <thread>

#include "base/interrupt.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/describe.h"
#include "cli/repairing.h"
#include "cli/row_output.h"
#include "cli/tending.h"
#include "io/local_store.h"
#include "server/http_server.h"
#include "server/prometheus.h"

namespace icekeel {
namespace {

struct ServeFlags {
  WatchFlags watch;
  std::string listen = "127.0.0.1:9480";
  std::string token_file;
  bool allows_anonymous = false;
  std::optional<std::int64_t> interval_ms;
  std::optional<std::int64_t> deep_ms;
};

std::string serving_token(const ServeFlags& flags, const ListenAddress& address, const Session& session) {
  const std::string& path = flags.token_file;
  std::string token(trim(
      path.empty() ? std::string(find_property(session.access().environment, "ICEKEEL_TOKEN").value_or(""))
                   : in_file("--token-file", path, [&] { return make_local_store()->read(path, 4 * kib); })));
  if (token.empty() && !path.empty())
    throw Error(ErrorKind::usage, fmt::format("--token-file: {} is empty", path));
  if (token.empty() && !address.is_loopback() && !flags.allows_anonymous) {
    throw Error(ErrorKind::usage,
                fmt::format("--listen: other machines could reach {}, and there is no token", address.host),
                "Set ICEKEEL_TOKEN or pass --token-file; or pass --allow-anonymous to show them the tables' "
                "names and figures.");
  }
  keep_secret(token);
  return token;
}

std::vector<HttpRoute> serving_routes(const Session& session, const Fleet& fleet, const Ledger& ledger,
                                      const Schedule& schedule) {
  constexpr const char* text = "text/plain; charset=utf-8";
  const auto check_ready = [&fleet] {
    if (!fleet.state()->refreshed_ms) throw Error(ErrorKind::io, "no refresh has ended well yet");
  };
  const auto receipts = [&session](bool as_json) {
    const std::string state = state_location(session);
    return recent_receipts(*typed_location_store(session.access(), state), state, as_json);
  };
  return {{"/healthz", text, [] { return "ok\n"; }, /*is_public=*/true},
          {"/readyz", text, [=] { return check_ready(), "ok\n"; }, /*is_public=*/true},
          {"/metrics", "text/plain; version=0.0.4; charset=utf-8",
           [&] {
             return to_prometheus({*fleet.state(), ledger.entries(), schedule.failures(), current_time_ms()});
           }},
          {"/", "text/html; charset=utf-8", [=, &fleet] { return check_ready(), fleet.report(); }},
          {"/receipts", text, [=] { return receipts(false); }},
          {"/receipts.json", "application/json", [=] { return receipts(true); }}};
}

/// Until a signal. A failure is logged, unless it is the same as the last.
void repeat_work(Session& session, std::int64_t interval_ms, const std::function<void()>& work) {
  std::string last_failure;
  std::int64_t start_ms = 0;
  do {
    start_ms = current_time_ms();
    try {
      work();
      last_failure.clear();
    } catch (const std::exception&) {
      const Error error = current_error();
      if (!is_interrupted() && std::exchange(last_failure, error.what()) != error.what())
        session.streams().report(error);
    }
  } while (wait_unless_interrupted(
      std::clamp<std::int64_t>(start_ms + interval_ms - current_time_ms(), 1, interval_ms)));
}

ExitStatus run_serve(const ServeFlags& flags, Session& session) {
  if (session.wants_json() || !session.metrics_out().empty())
    throw Error(ErrorKind::usage, "`serve` never ends, so it has no --json or --metrics-out",
                "See --log-format, and /metrics.");
  const ListenAddress address = parse_listen_address(flags.listen);
  const std::string token = serving_token(flags, address, session);
  const std::int64_t interval_ms = std::clamp<std::int64_t>(flags.interval_ms.value_or(minute_ms), 1, day_ms);
  const std::int64_t deep_ms = flags.deep_ms.value_or(day_ms);
  const bool repairs = std::ranges::any_of(
      session.policy().rules, [](const PolicyRule& rule) { return rule.actions && !rule.actions->empty(); });
  // For their refusals, while a person can still see them.
  if (flags.watch.survey.tables.empty()) describe_catalog(session.access());
  if (repairs) state_location(session);

  const auto ledger = Ledger::start(/*keeps_sources=*/false);
  Fleet fleet(flags.watch.settings(session));
  Schedule schedule;
  Tender tender(session, flags.watch.survey, fleet, schedule);
  const InterruptGuard guard;
  const HttpServer server(address, token, serving_routes(session, fleet, *ledger, schedule));
  session.streams().log(fmt::format("Serving {}. {}", server.url(),
                                    repairs
                                        ? "It repairs what the policy allows."
                                        : "No rule of a --policy lists `actions`, so it changes nothing."));
  std::jthread repairer;
  if (repairs)
    repairer = std::jthread([&] { repeat_work(session, interval_ms, [&] { tender.run_round(); }); });
  repeat_work(session, interval_ms, [&] {
    fleet.refresh([&] { return flags.watch.select(session); });
    if (deep_ms > 0) fleet.refresh_deep_looks(deep_ms, interval_ms / 2, row_resources(session));
    trim_cache(session.resources().cache);
  });
  session.streams().log("Stopping.");
  return ExitStatus::done;
}

Runner declare_serve(Flags& flags) {
  auto options = std::make_shared<ServeFlags>();
  options->watch.declare(flags);
  flags.text("--listen", "HOST:PORT", options->listen, "Default: 127.0.0.1:9480");
  flags.text("--token-file", "FILE", options->token_file,
             "Holds the token that requests must bring. Default: ICEKEEL_TOKEN");
  flags.toggle("--allow-anonymous", options->allows_anonymous, "Listen beyond loopback without a token");
  flags.age("--interval", options->interval_ms, "Between refreshes. Default: 1m");
  flags.age("--deep-every", options->deep_ms,
            "Between listings of a table's orphans; 0s for never. Default: 1d");
  return [options](Session& session) { return run_serve(*options, session); };
}

}  // namespace

Command serve_command() {
  return {"serve", "Watch tables: serve their metrics and report, and repair what a policy allows",
          "  icekeel serve -c prod\n"
          "  icekeel serve -c prod --policy policy.yaml --listen 0.0.0.0:9480 --token-file token",
          declare_serve};
}

}  // namespace icekeel
