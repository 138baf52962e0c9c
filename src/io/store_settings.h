#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/events.h"
#include "base/properties.h"
#include "io/store.h"

namespace icekeel::io {

struct HttpRequest;

/// A catalog's access delegation, vended credentials or remote signing, with which the client needs no
/// credentials of its own. Either function may be empty. Each is called for every request, from many threads.
struct Delegation {
  /// Returns storage properties, such as `s3.session-token`, that are currently valid for that location, or
  /// none to use the client's own. `expired` is null, or an earlier result that the store has just rejected.
  std::function<Properties(std::string_view location, const Properties* expired)> credentials;
  /// Replaces the URL and headers of a request to S3 with signed ones.
  std::function<void(HttpRequest& request, std::string_view region)> sign;
};

/// The configuration of a store.
struct StoreSettings {
  /// Storage properties, under PyIceberg's names.
  Properties properties;
  Properties environment;
  Events events;
  Delegation delegation;
};

/// Returns a store that routes each location by its scheme, to local disk, S3, GCS or Azure. Each backend is
/// set up on first use.
std::shared_ptr<const Store> make_store(StoreSettings settings);

}  // namespace icekeel::io
