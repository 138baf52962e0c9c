#pragma once

// Private to this folder.

#include "console/screen/frames.h"

namespace icekeel::console {

/// Draws the whole screen. The mouse targets that `theme` records are valid only until the model next
/// changes.
ftxui::Element draw_console(Theme& theme, Console& console, Area room);

}  // namespace icekeel::console
