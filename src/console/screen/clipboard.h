#pragma once

#include "base/properties.h"
#include "console/model/console.h"

namespace icekeel::console {

/// The desktop's programs that the environment suggests, then tmux's buffer; and OSC 52 on standard output.
Clipboard system_clipboard(const Properties& environment);

}  // namespace icekeel::console
