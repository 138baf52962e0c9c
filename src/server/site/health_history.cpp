#include "server/site/health_history.h"

#include "base/hash.h"
#include "base/json/stored.h"
#include "engine/receipts/store.h"
#include "io/location.h"

namespace icekeel::server {
namespace {

constexpr StoredFormat health_format{"icekeel-health", 1};
constexpr std::int64_t health_period_ms = 30 * day_ms;
constexpr std::size_t max_samples = 1000;

}  // namespace

HealthHistory::HealthHistory(const engine::Engine& engine, const std::string& selection)
    : engine_(engine),
      file_(fmt::format("health/{:016x}.json", hash64(engine::receipt_catalog(engine) + "\n" + selection))) {
  try {
    const auto [store, state] = engine::open_state_folder(engine);
    const Json stored = parse_stored_json(store->read(io::child_of(state, file_), 16 * mib), health_format);
    for (const Json& sample : list_at(stored, "samples"))
      samples_.push_back({{"at_ms", number_at(sample, "at_ms")}, {"counts", object_at(sample, "counts")}});
  } catch (const Error& error) {
    engine.events().trace(fmt::format("the history of health starts now: {}", error.what()));
  }
}

void HealthHistory::record(const Json& counts, std::int64_t now_ms) {
  const auto age_ms = [&](const Json& sample) { return now_ms - number_at(sample, "at_ms"); };
  if (!samples_.empty() && samples_.back().at("counts") == counts && age_ms(samples_.back()) < hour_ms)
    return;
  samples_.push_back({{"at_ms", now_ms}, {"counts", counts}});
  Json kept = Json::array();
  for (const Json& sample : samples_) {
    // When there are too many, all but the last few minutes are thinned to one an hour.
    const bool is_dense = samples_.size() > max_samples && !kept.empty() && age_ms(sample) > minute_ms &&
                          age_ms(kept.back()) - age_ms(sample) < hour_ms;
    if (age_ms(sample) <= health_period_ms && !is_dense) kept.push_back(sample);
  }
  samples_ = std::move(kept);
  try {
    Json stored = start_stored_json(health_format);
    stored["samples"] = samples_;
    const auto [store, state] = engine::open_state_folder(engine_);
    store->put(io::child_of(state, file_), to_text(stored) + "\n");
  } catch (const Error& error) {
    engine_.events().trace(fmt::format("the history of health is not saved: {}", error.what()));
  }
}

}  // namespace icekeel::server
