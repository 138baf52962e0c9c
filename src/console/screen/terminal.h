#pragma once

#include "console/model/console.h"

namespace icekeel::console {

/// Takes over the terminal until the console quits or a signal asks it to, and then gives it back as it was;
/// as it does after an exception or a crash. The caller must hold an `InterruptGuard`.
void run_on_terminal(Console& console, bool has_color);

}  // namespace icekeel::console
