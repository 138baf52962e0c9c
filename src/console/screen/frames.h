#pragma once

// Private to this folder.

#include "console/model/console.h"
#include "console/screen/theme.h"

namespace icekeel::console {

/// A size on the screen, in cells.
struct Area {
  int width = 0;
  int height = 0;

  /// Within a border, and a margin on each side.
  Area inside() const { return {std::max(width - 4, 1), std::max(height - 2, 1)}; }
};

/// `content`, which fills `room.inside()`, in a border that has the title and the footer in it.
ftxui::Element draw_frame(Theme& theme, Area room, bool is_focused, const terminal::Line& title,
                          ftxui::Element content, ftxui::Element footer = ftxui::emptyElement());

/// How a frame's list is drawn. A `menu` is a narrow list of names: it has no column titles, and its names
/// are cut to fit.
enum class TabsStyle : std::uint8_t { grid, menu };

/// Also tells the visible pane how much room it has.
ftxui::Element draw_tabs(Theme& theme, Console& console, TabStack& tabs, Area room, TabsStyle style);

/// The lines of `field` around its cursor, which shows if it `is_focused`.
ftxui::Element draw_field(const TextField& field, Area room, bool is_focused);

}  // namespace icekeel::console
