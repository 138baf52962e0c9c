#include "terminal/practice_text.h"

#include "base/text.h"

namespace icekeel::terminal {
namespace {

void render_paragraphs(Page& page, const diagnosis::Practice& practice) {
  for (const std::string& paragraph : practice.paragraphs) {
    if (&paragraph != practice.paragraphs.data()) page.line();
    page.paragraph(paragraph);
  }
}

}  // namespace

void render_practice(Page& page, const diagnosis::Practice& practice) {
  page.line({{practice.title, Tone::strong}, "  ", {join(practice.findings, ", "), Tone::faint}});
  render_paragraphs(page, practice);
  if (!practice.properties.empty()) page.heading("Table properties");
  for (const auto& [key, meaning] : practice.properties) {
    page.line({{key, Tone::accent}}, 2);
    page.paragraph(meaning, 4);
  }
  if (!practice.thresholds.empty())
    page.heading("Thresholds", {"--threshold NAME=VALUE changes one", Tone::faint});
  std::vector<GridRow> rows;
  for (const auto& [name, value] : practice.thresholds) rows.push_back({name, value});
  page.grid({left("name"), right("default")}, rows);
  page.heading("Sources");
  for (const auto& [title, url] : practice.sources) {
    page.line({title}, 2);
    page.line({{url, Tone::accent}}, 4);
  }
}

void render_practice_briefly(Page& page, const diagnosis::Practice& practice) {
  page.heading(practice.title, {"icekeel explain " + practice.id, Tone::faint});
  render_paragraphs(page, practice);
  for (const diagnosis::Citation& source : practice.sources) page.line({{source.url, Tone::accent}}, 2);
}

}  // namespace icekeel::terminal
