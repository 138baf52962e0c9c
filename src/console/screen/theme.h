#pragma once

// Private to this folder: converts styled text to FTXUI elements, and tracks mouse targets.

#include <deque>
#include <ftxui/dom/elements.hpp>
#include <functional>

#include "terminal/page.h"

namespace icekeel::console {

/// The span's width, in FTXUI's cells.
int cells_of(const terminal::Span& span);
/// Exactly `width` cells of `line`, after its first `skipped`. An ellipsis shows where it is cut.
terminal::Line window_of(const terminal::Line& line, int skipped, int width);

/// The colours and mouse targets of one drawing of the screen.
class Theme {
 public:
  explicit Theme(bool has_color) : has_color_(has_color) {}

  ftxui::Element draw(const terminal::Span& span) const;
  ftxui::Element draw(const terminal::Line& line) const;
  /// With no tones, since those read badly when inverted.
  static ftxui::Element draw_inverted(const terminal::Line& line);
  ftxui::Decorator border(bool is_focused) const;

  /// Marks an element as clickable. Where targets overlap, the one marked first wins.
  ftxui::Decorator on_click(std::function<void()> action);
  ftxui::Decorator on_wheel(std::function<void(int rows)> action);
  void click(int x, int y) const;
  void turn_wheel(int x, int y, int rows) const;

 private:
  /// A mouse target: a rectangle on the screen, and its action.
  template <typename Action>
  struct Spot {
    ftxui::Box box{.x_max = -1};
    Action action;
  };

  bool has_color_;
  // Deques, since FTXUI writes each box later.
  std::deque<Spot<std::function<void()>>> clicks_;
  std::deque<Spot<std::function<void(int)>>> wheels_;
};

}  // namespace icekeel::console
