#include "console/screen/theme.h"

#include <algorithm>
#include <ftxui/screen/string.hpp>

namespace icekeel::console {

int cells_of(const terminal::Span& span) {
  return ftxui::string_width(span.text());
}

terminal::Line window_of(const terminal::Line& line, int skipped, int width) {
  int total = 0;
  for (const terminal::Span& span : line) total += cells_of(span);
  const bool is_cut = total > skipped + width && width > 0;
  const int end = skipped + width - (is_cut ? 1 : 0);
  terminal::Line kept;
  int at = 0;
  for (const terminal::Span& span : line) {
    if (at >= end) break;
    // A wide character is followed by an empty glyph.
    const std::vector<std::string> glyphs = ftxui::Utf8ToGlyphs(span.text());
    std::string text;
    for (std::size_t i = 0; i < glyphs.size(); ++i, ++at) {
      if (at < skipped || at >= end) continue;
      const bool is_wide = i + 1 < glyphs.size() && glyphs[i + 1].empty();
      const bool is_halved = (glyphs[i].empty() && at == skipped) || (is_wide && at + 1 == end);
      text += is_halved ? " " : glyphs[i];
    }
    kept.emplace_back(text, span.tone());
  }
  if (is_cut) kept.emplace_back("…", terminal::Tone::faint);
  kept.emplace_back(std::string(std::clamp(skipped + width - total, 0, std::max(width, 0)), ' '));
  return kept;
}

ftxui::Element Theme::draw(const terminal::Span& span) const {
  using ftxui::Color;
  const auto tinted = [&](Color::Palette16 color) {
    return has_color_ ? ftxui::color(color) : ftxui::nothing;
  };
  ftxui::Element text = ftxui::text(span.text());
  switch (span.tone()) {
    case terminal::Tone::strong: return text | ftxui::bold;
    case terminal::Tone::faint: return text | ftxui::dim;
    case terminal::Tone::good: return text | tinted(Color::Green);
    case terminal::Tone::low:
    case terminal::Tone::accent: return text | tinted(Color::Cyan);
    case terminal::Tone::medium: return text | ftxui::bold | tinted(Color::Yellow);
    case terminal::Tone::high: return text | ftxui::bold | tinted(Color::Red);
    default: return text;
  }
}

ftxui::Element Theme::draw(const terminal::Line& line) const {
  ftxui::Elements parts;
  for (const terminal::Span& span : line) parts.push_back(draw(span));
  return ftxui::hbox(std::move(parts)) | ftxui::size(ftxui::HEIGHT, ftxui::EQUAL, 1);
}

ftxui::Element Theme::draw_inverted(const terminal::Line& line) {
  std::string text;
  for (const terminal::Span& span : line) text += span.text();
  return ftxui::text(text) | ftxui::inverted;
}

ftxui::Decorator Theme::border(bool is_focused) const {
  if (!is_focused) return ftxui::borderStyled(ftxui::ROUNDED);
  return has_color_ ? ftxui::borderStyled(ftxui::HEAVY, ftxui::Color::Cyan)
                    : ftxui::borderStyled(ftxui::HEAVY);
}

ftxui::Decorator Theme::on_click(std::function<void()> action) {
  clicks_.push_back({.action = std::move(action)});
  return ftxui::reflect(clicks_.back().box);
}

ftxui::Decorator Theme::on_wheel(std::function<void(int)> action) {
  wheels_.push_back({.action = std::move(action)});
  return ftxui::reflect(wheels_.back().box);
}

void Theme::click(int x, int y) const {
  const auto found = std::ranges::find_if(clicks_, [&](const auto& spot) { return spot.box.Contain(x, y); });
  if (found != clicks_.end()) found->action();
}

void Theme::turn_wheel(int x, int y, int rows) const {
  const auto found = std::ranges::find_if(wheels_, [&](const auto& spot) { return spot.box.Contain(x, y); });
  if (found != wheels_.end()) found->action(rows);
}

}  // namespace icekeel::console
