#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/events.h"
#include "base/properties.h"
#include "io/store.h"

namespace icekeel::io {

struct HttpRequest;

/// What a catalog does for its client, which then needs no credentials of its own. Either may be empty, and
/// each is called from many threads, for every request.
struct Delegation {
  /// Storage properties, such as `s3.session-token`, that are good now for that location; none to use the
  /// client's own. `expired` is null, or an earlier answer that the store has just refused.
  std::function<Properties(std::string_view location, const Properties* expired)> credentials;
  /// Replaces the URL and headers of a request to S3 with signed ones.
  std::function<void(HttpRequest& request, std::string_view region)> sign;
};

struct StoreSettings {
  /// Under PyIceberg's names.
  Properties properties;
  Properties environment;
  Events events;
  Delegation delegation;
};

/// Reaches each location by its scheme: this machine, S3, GCS or Azure. None is set up until it is needed.
std::shared_ptr<const Store> make_store(StoreSettings settings);

}  // namespace icekeel::io
