#pragma once

// Everything that a key or the palette can do. The help is made from the same list.

#include <span>

#include "console/model/console.h"

namespace icekeel::console {

std::span<const Order> keyed_orders();
/// Those that are not mere movement, and one for each source and each tab in sight.
std::vector<Order> palette_orders(Console& console);

}  // namespace icekeel::console
