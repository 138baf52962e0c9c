#pragma once

#include "console/model/console.h"

namespace icekeel::console {

/// Takes over the terminal until the console quits or gets a signal. It then restores the terminal, also
/// after an exception or a crash. The caller must hold an `InterruptGuard`.
void run_on_terminal(Console& console, bool has_color);

}  // namespace icekeel::console
