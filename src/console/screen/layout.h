#pragma once

// Private to this folder.

#include "console/screen/frames.h"

namespace icekeel {

/// The whole screen. What `ink` learns of the mouse holds only until the model next changes.
ftxui::Element draw_console(Ink& ink, Console& console, Room room);

}  // namespace icekeel
