#pragma once

#include <memory>

#include "io/store.h"

namespace icekeel {

/// A store that reads from `inner` and refuses to write or remove anything.
std::shared_ptr<const Store> refusing_changes(std::shared_ptr<const Store> inner);

}  // namespace icekeel
