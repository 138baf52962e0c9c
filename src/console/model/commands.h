#pragma once

// Everything that a key or the palette can do. The help is made from the same list.

#include <span>

#include "console/model/console.h"

namespace icekeel::console {

std::span<const ConsoleCommand> keyed_commands();
/// The commands other than cursor movement, plus one for each source and each visible tab.
std::vector<ConsoleCommand> palette_commands(Console& console);

}  // namespace icekeel::console
