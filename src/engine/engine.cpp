#include "engine/engine.h"

#include "base/machine.h"
#include "base/text.h"
#include "engine/query_log_cache.h"
#include "io/location.h"
#include "maintain/storage/removal/lease.h"

namespace icekeel::engine {
namespace {

int thread_count(const EngineSettings& settings) {
  constexpr std::int64_t max_threads = 1024;
  return static_cast<int>(
      std::min(settings.threads.value_or(default_threads(settings.memory_bytes)), max_threads));
}

}  // namespace

Engine::Engine(EngineSettings settings)
    : settings_(std::make_shared<const EngineSettings>(std::move(settings))),
      workers_(std::make_shared<Workers>(thread_count(*settings_))),
      query_logs_(std::make_shared<QueryLogCache>()),
      access_(settings_->access),
      invocation_(settings_->invocation),
      resources_{*workers_, access_.events,
                 settings_->memory_bytes.value_or(default_memory_bytes(workers_->threads()))} {}

Engine Engine::with_stop_token(std::stop_token stop) const {
  Engine copy = *this;
  copy.stop_ = std::move(stop);
  return copy;
}

Engine Engine::with_events(Events events) const {
  Engine copy = *this;
  copy.access_.events = events;
  copy.resources_.events = std::move(events);
  return copy;
}

Engine Engine::with_receipt(std::shared_ptr<ReceiptLink> receipt) const {
  Engine copy = *this;
  copy.resources_.receipt = std::move(receipt);
  return copy;
}

Engine Engine::with_access(catalog::Access access, Invocation invocation) const {
  Engine copy = *this;
  copy.access_ = std::move(access);
  copy.access_.events = events();
  copy.invocation_ = std::move(invocation);
  return copy;
}

std::string state_location(const Engine& engine) {
  const auto variable = [&](std::string_view name) {
    return std::string(find_property(engine.access().environment, name).value_or(""));
  };
  if (!engine.chosen_state_folder().empty()) return engine.chosen_state_folder();
  if (!variable("XDG_STATE_HOME").empty()) return io::child_of(variable("XDG_STATE_HOME"), "icekeel");
  if (!variable("HOME").empty()) return io::child_of(variable("HOME"), ".local/state/icekeel");
  throw Error(ErrorKind::usage, "there is no state folder, since HOME is not set", "Pass --state FOLDER.");
}

std::int64_t lease_length_ms(const Engine& engine) {
  const auto text = find_property(engine.access().environment, "ICEKEEL_LEASE_MS").value_or("");
  const auto length_ms = text.empty() ? maintain::default_lease_ms : parse_integer(text).value_or(0);
  if (length_ms >= 100 && length_ms <= hour_ms) return length_ms;
  throw Error(ErrorKind::usage, fmt::format("ICEKEEL_LEASE_MS: '{}' is not valid", text),
              "It takes milliseconds, from 100 to 3600000.");
}

StateFolder open_state_folder(const Engine& engine) {
  const std::string location = state_location(engine);
  return {catalog::typed_location_store(engine.access(), location), location};
}

}  // namespace icekeel::engine
