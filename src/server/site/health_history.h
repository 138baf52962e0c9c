#pragma once

#include "base/json/json.h"
#include "engine/engine.h"

namespace icekeel::server {

/// How many tables had each health, over time. It is kept in the state folder where that can be written, so
/// it outlives the server.
class HealthHistory {
 public:
  /// `engine` must outlive it. `selection` tells apart servers that watch different tables of one catalog.
  HealthHistory(const engine::Engine& engine, const std::string& selection);

  /// Takes a sample if the counts have changed, or an hour has passed.
  void record(const Json& counts, std::int64_t now_ms);

  /// Oldest first. Each has `at_ms` and `counts`.
  const Json& samples() const { return samples_; }

 private:
  const engine::Engine& engine_;
  /// Relative to the state folder.
  std::string file_;
  Json samples_ = Json::array();
};

}  // namespace icekeel::server
