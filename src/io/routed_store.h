#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/store.h"

namespace icekeel::io {

enum class Purpose : std::uint8_t { read, change };

struct Route {
  /// It must live as long as the router.
  const Store* store = nullptr;
  std::string location;
};

/// Throws to refuse.
using Router = std::function<Route(std::string_view location, Purpose purpose)>;

/// Passes each call to another store, perhaps under another name.
std::shared_ptr<const Store> make_routed_store(Router router);

/// For `--dry-run`.
std::shared_ptr<const Store> refusing_changes(std::shared_ptr<const Store> inner);

}  // namespace icekeel::io
