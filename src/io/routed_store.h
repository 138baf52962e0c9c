#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/store.h"

namespace icekeel::io {

/// Whether a store call only reads, or changes files.
enum class Purpose : std::uint8_t { read, change };

/// The store and location to which a call is forwarded.
struct Route {
  /// The store must live as long as the router.
  const Store* store = nullptr;
  std::string location;
};

/// Chooses the route for a location, or throws to refuse the call.
using Router = std::function<Route(std::string_view location, Purpose purpose)>;

/// Returns a store that forwards each call to another store, possibly under another location.
std::shared_ptr<const Store> make_routed_store(Router router);

/// Returns a read-only view of `inner`, for `--dry-run`.
std::shared_ptr<const Store> refusing_changes(std::shared_ptr<const Store> inner);

}  // namespace icekeel::io
