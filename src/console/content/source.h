#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/json/json.h"
#include "engine/engine.h"

namespace icekeel::console {

/// One request to an AWS service. It blocks, and throws if the service returns an error.
using AwsCall = std::function<Json(std::string_view operation, const Json& request)>;

/// A catalog that the console browses, with the AWS services of its account.
struct Source {
  std::string name;
  /// Such as "rest".
  std::string kind;
  /// A read-only engine.
  engine::Engine engine{{}};
  /// These three are empty unless the catalog is Glue. `athena` is also empty for another account's catalog.
  AwsCall glue_catalog;
  AwsCall glue_etl;
  AwsCall athena;
};

/// The Athena queries of this process that have started and not ended, so that quitting can wait for them to
/// be stopped.
std::atomic<int>& running_athena_queries();

using SourcePtr = std::shared_ptr<const Source>;

/// Returns the engine's catalog, or else the default; the other configured catalogs; and Glue for each AWS
/// profile, in its own region and each of `regions`. Sends no request. The engine's properties and remaps
/// apply only to the first, since they may hold its credentials.
std::vector<SourcePtr> find_sources(const engine::Engine& engine, const std::vector<std::string>& regions);

}  // namespace icekeel::console
