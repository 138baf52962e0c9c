#pragma once

#include "base/properties.h"
#include "console/model/console.h"

namespace icekeel::console {

/// Tries the desktop clipboard programs that the environment suggests, then tmux's buffer; and sends OSC 52
/// on standard output.
Clipboard system_clipboard(const Properties& environment);

}  // namespace icekeel::console
