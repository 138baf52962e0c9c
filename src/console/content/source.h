#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/json/json.h"
#include "engine/engine.h"

namespace icekeel::console {

/// One request to a service of AWS's. It blocks, and throws what the service refuses.
using AwsCall = std::function<Json(std::string_view operation, const Json& request)>;

/// A catalog to look at, and the account that it is in.
struct Source {
  std::string name;
  /// Such as "rest".
  std::string kind;
  /// It refuses every change.
  engine::Engine engine{{}};
  /// These three are empty unless it is Glue; and the last, also for another account's catalog.
  AwsCall glue_catalog;
  AwsCall glue_etl;
  AwsCall athena;
};

/// The Athena queries of this process that have started and not ended, so that quitting can wait for them to
/// be stopped.
std::atomic<int>& running_athena_queries();

using SourcePtr = std::shared_ptr<const Source>;

/// The catalog that the engine names, or else the default; the other configured ones; and Glue for each AWS
/// profile, in its own region and each of `regions`. Sends no request. The properties and remaps of the
/// engine are for the first alone, since they may hold its credentials.
std::vector<SourcePtr> find_sources(const engine::Engine& engine, const std::vector<std::string>& regions);

}  // namespace icekeel::console
