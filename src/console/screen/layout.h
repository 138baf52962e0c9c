#pragma once

// Private to this folder.

#include "console/screen/frames.h"

namespace icekeel::console {

/// The whole screen. What `theme` learns of the mouse holds only until the model next changes.
ftxui::Element draw_console(Theme& theme, Console& console, Area room);

}  // namespace icekeel::console
