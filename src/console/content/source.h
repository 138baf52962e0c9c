#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "catalog/open.h"
#include "health/finding.h"
#include "health/policy.h"
#include "rows/scan.h"

namespace icekeel {

/// One request to a service of AWS's. It blocks, and throws what the service refuses.
using AwsCall = std::function<Json(std::string_view operation, const Json& request)>;

/// What every source may use. Threads that have stalled keep it, so it must last until the process ends.
struct Means {
  Resources resources;
  RowResources rows;
  Policy policy;
  /// Those that are started and have not ended, so that quitting can wait for them to be stopped.
  std::atomic<int> athena_queries = 0;
};

/// A catalog to look at, and the account that it is in.
struct Source {
  std::string name;
  /// Such as "rest".
  std::string kind;
  /// It refuses every change.
  Access access;
  /// What a command must say to reach the same catalog.
  Invocation invocation;
  std::shared_ptr<Means> means;
  /// These three are empty unless it is Glue; and the last, also for another account's catalog.
  AwsCall glue_catalog;
  AwsCall glue_etl;
  AwsCall athena;
};

using SourcePtr = std::shared_ptr<const Source>;

/// The catalog that `access` names, or else the default; the other configured ones; and Glue for each AWS
/// profile, in its own region and each of `regions`. Sends no request. The properties and remaps of `access`
/// are for the first alone, since they may hold its credentials.
std::vector<SourcePtr> find_sources(const Access& access, const Invocation& invocation,
                                    const std::vector<std::string>& regions,
                                    const std::shared_ptr<Means>& means);

}  // namespace icekeel
