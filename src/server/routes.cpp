#include "server/routes.h"

#include "server/cached_body.h"
#include "telemetry/prometheus.h"

namespace icekeel::server {
namespace {

HttpBody body_of(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

std::function<HttpBody(const std::string&)> cached(std::function<std::string()> make) {
  return [body = std::make_shared<CachedBody>(std::move(make))](const std::string&) { return body->get(); };
}

}  // namespace

std::vector<HttpRoute> serving_routes(const Site& site, const telemetry::Fleet& fleet,
                                      const telemetry::ActivityCounters& counters, const Schedule& schedule) {
  constexpr const char* text = "text/plain; charset=utf-8";
  constexpr const char* html = "text/html; charset=utf-8";
  constexpr const char* json = "application/json";
  const auto ready = [&site](const std::string&) {
    if (!site.is_ready()) throw Error(ErrorKind::io, "no refresh has succeeded yet");
    return body_of("ok\n");
  };
  const auto metrics = [&] {
    return telemetry::to_prometheus(
        {*fleet.state(), counters.entries(), schedule.failures(), current_time_ms(), site.savings()});
  };
  // Tables' pages are made one at a time, which bounds their memory.
  const auto table_page = [&site, turn = std::make_shared<Mutex>()](const std::string& name) {
    const MutexLock lock(*turn);
    return body_of(to_text(site.table_page(name)));
  };
  const auto page = cached([&] { return site.page(); });
  return {{"/healthz", text, [](const std::string&) { return body_of("ok\n"); }, /*is_public=*/true},
          {"/readyz", text, ready, /*is_public=*/true},
          {"/metrics", "text/plain; version=0.0.4; charset=utf-8", cached(metrics)},
          {"/", html, page},
          {"/receipts", html, page},
          {"/receipts.json", json, cached([&] { return site.receipts_document(); })},
          {"/status.json", json, cached([&] { return to_text(site.status()); })},
          {"/overview.json", json, cached([&] { return site.overview_text(); })},
          {"/table.json", json, table_page}};
}

}  // namespace icekeel::server
