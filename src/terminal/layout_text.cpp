#include "terminal/layout_text.h"

#include <ranges>

#include "layout/wording.h"

namespace icekeel::terminal {
namespace {

void render_candidates(Page& page, const layout::Advice& advice) {
  const auto row_of = [](const std::string& name, const layout::ReadForecast& forecast,
                         const std::string& payback, Tone tone) {
    return GridRow{{layout::format_share(forecast.share_read), tone},
                   {layout::format_share(forecast.row_group_share_read), tone},
                   {fmt::format("{:.1f} of {}", forecast.files_read, format_count(forecast.files)), tone},
                   {payback, tone},
                   {name, tone}};
  };
  std::vector<GridRow> rows = {row_of("as it is", *advice.current, "", Tone::strong)};
  for (const layout::Candidate& candidate : advice.candidates) {
    rows.push_back(row_of(candidate.description + (candidate.is_stored ? " (the table's own)" : ""),
                          candidate.forecast, describe_payback(candidate),
                          &candidate == advice.recommendation() ? Tone::good : Tone::plain));
  }
  page.heading("What a query reads", {"as a share of the table's bytes", Tone::faint});
  page.grid({right("in files"), right("in row groups"), right("files"), right("pays after"), left("layout")},
            rows);
}

void render_shapes(Page& page, const layout::Advice& advice) {
  const layout::Candidate* best = advice.recommendation();
  std::vector<GridRow> rows;
  for (const auto [index, shape] : std::views::enumerate(advice.shapes)) {
    const bool is_worse = best != nullptr && gets_worse(advice, *best, index);
    rows.push_back({layout::format_share(shape.share),
                    layout::format_share(advice.current->by_shape[index]),
                    {best != nullptr ? layout::format_share(best->forecast.by_shape[index]) : "-",
                     is_worse ? Tone::medium : Tone::plain},
                    shape.description});
  }
  page.heading("Kinds of query");
  page.grid({right("queries"), right("read now"), right("after"), left("filters")}, rows);
}

}  // namespace

void render_advice(Page& page, const layout::Advice& advice) {
  page.line({{advice.table.text, Tone::strong}, {"  " + format_bytes(advice.bytes), Tone::faint}});
  for (const auto [index, line] : std::views::enumerate(describe_log(advice)))
    page.fact(index == 0 ? "Queries" : "", line);
  if (advice.stored_layout) page.fact("Layout", *advice.stored_layout);
  if (!advice.shapes.empty()) {
    render_candidates(page, advice);
    render_shapes(page, advice);
  }
  page.line();
  page.paragraph({describe_verdict(advice), advice.recommended ? Tone::good : Tone::strong}, 0);
  for (const auto& [label, text] : describe_gain(advice)) page.fact(label, text);
  for (const std::string& note : advice.notes) page.paragraph({note, Tone::medium});
}

}  // namespace icekeel::terminal
