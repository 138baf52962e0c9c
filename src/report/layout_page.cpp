#include "report/layout_page.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "layout/wording.h"
#include "report/assets.h"
#include "report/markup.h"

namespace icekeel::report {
namespace {

constexpr double plot_left = 110;
constexpr double plot_top = 10;
constexpr double plot_width = 420;
constexpr double plot_height = 320;

std::string draw_axes(const layout::Picture& picture) {
  constexpr std::size_t max_label_length = 14;
  std::string svg;
  const auto label = [&](double x, double y, std::string_view anchor, std::string_view text) {
    svg += fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       escape_html(text));
  };
  for (const auto [side, axis] : std::views::enumerate(picture.axes)) {
    for (const auto [step, tick] : std::views::enumerate(axis.ticks)) {
      const double share = ratio(step, std::ssize(axis.ticks) - 1).value_or(0);
      const std::string_view text = first_code_points(tick, max_label_length);
      if (side == 0) label(plot_left + (share * plot_width), plot_top + plot_height + 18, "middle", text);
      if (side == 1) label(plot_left - 6, plot_top + ((1 - share) * plot_height) + 4, "end", text);
    }
  }
  label(plot_left + (plot_width / 2), plot_top + plot_height + 40, "middle",
        fmt::format("{} across, {} up", picture.axes[0].column,
                    picture.axes[1].column.empty() ? "files" : picture.axes[1].column));
  return svg;
}

std::string draw_plot(const layout::Picture& picture, bool is_after, std::string_view caption) {
  std::string svg;
  for (const auto& [left, right, bottom, top] : is_after ? picture.after : picture.before) {
    svg +=
        fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                    plot_left + (left * plot_width), plot_top + ((1 - top) * plot_height),
                    std::max((right - left) * plot_width, 0.5), std::max((top - bottom) * plot_height, 0.5));
  }
  return fmt::format(
      R"(<figure class="boxes {0}"><figcaption>{1}</figcaption><svg viewBox="0 0 580 380" role="img" aria-label="{1}">{2}{3}</svg></figure>)",
      is_after ? "blue" : "orange", escape_html(caption), svg, draw_axes(picture));
}

std::string picture_card(const layout::Advice& advice) {
  const layout::Picture& picture = *advice.picture;
  const layout::Candidate& shown = advice.candidates[advice.recommended.value_or(0)];
  return fmt::format(
      R"(<section class="card stack"><h2>The files{}</h2><p class="note">Each box is one file's bounds. A query opens every box )"
      R"(that its filter touches, so small boxes that do not overlap are best. The axes go by rank.</p><div class="split even">{}{}</div></section>)",
      picture.partition.empty() ? "" : " of " + escape_html(picture.partition),
      draw_plot(picture, /*is_after=*/false,
                fmt::format("Now: a query opens {}", layout::format_share(advice.current->share_read))),
      draw_plot(picture, /*is_after=*/true,
                fmt::format("{}: {}", advice.recommended ? "After" : "At best",
                            layout::format_share(shown.forecast.share_read))));
}

/// The first cell of a row is text, and the others are figures.
std::string table_row(std::string_view cell, std::initializer_list<std::string> texts,
                      std::string_view tone = "") {
  std::string row = fmt::format(R"(<tr class="{}">)", tone);
  for (const std::string& text : texts) row += fmt::format("<{0}>{1}</{0}>", cell, escape_html(text));
  return row + "</tr>";
}

std::string candidates_card(const layout::Advice& advice) {
  std::string rows = table_row("th", {"Layout", "In files", "In row groups", "Files", "Pays after"});
  const auto add = [&](const std::string& name, const layout::ReadForecast& forecast,
                       const std::string& payback, bool is_best) {
    rows += table_row(
        "td",
        {name, layout::format_share(forecast.share_read), layout::format_share(forecast.row_group_share_read),
         fmt::format("{:.1f} of {}", forecast.files_read, format_count(forecast.files)), payback},
        is_best ? "healthy" : "");
  };
  add("as it is", *advice.current, "", false);
  for (const layout::Candidate& candidate : advice.candidates)
    add(candidate.description, candidate.forecast, describe_payback(candidate),
        &candidate == advice.recommendation());
  return fmt::format(
      R"(<section class="card stack"><h2>What a query reads</h2><div class="figures"><table>{}</table></div></section>)",
      rows);
}

std::string shapes_card(const layout::Advice& advice) {
  const layout::Candidate* best = advice.recommendation();
  std::string rows = table_row("th", {"Filters", "Queries", "Read now", "After"});
  for (const auto [index, shape] : std::views::enumerate(advice.shapes)) {
    const bool is_worse = best != nullptr && gets_worse(advice, *best, index);
    rows += table_row(
        "td",
        {shape.description, layout::format_share(shape.share),
         layout::format_share(advice.current->by_shape[index]),
         best != nullptr ? layout::format_share(best->forecast.by_shape[index]) + (is_worse ? ", worse" : "")
                         : "-"},
        is_worse ? "medium" : "");
  }
  return fmt::format(
      R"(<section class="card stack"><h2>Kinds of query</h2><div class="figures"><table>{}</table></div></section>)",
      rows);
}

std::string advice_html(const layout::Advice& advice) {
  std::string facts;
  const auto add_fact = [&](std::string_view label, std::string_view text) {
    facts += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", label, escape_html(text));
  };
  for (const auto& [label, text] : describe_gain(advice)) add_fact(label, text);
  for (const std::string& line : describe_log(advice)) add_fact("Queries", line);
  std::string notes;
  for (const std::string& note : advice.notes)
    notes += fmt::format(R"(<p class="caveat">{}</p>)", escape_html(note));
  return fmt::format(
      R"(<h1>{}</h1><section class="card stack"><h2>{}</h2><dl class="facts">{}</dl>{}</section>{}{})",
      escape_html(advice.table.text), escape_html(describe_verdict(advice)), facts, notes,
      advice.picture ? picture_card(advice) : "",
      advice.shapes.empty() ? "" : candidates_card(advice) + shapes_card(advice));
}

}  // namespace

std::string render_layout_page(std::span<const layout::Advice> tables) {
  std::string body;
  for (const layout::Advice& advice : tables) body += advice_html(advice) + "\n";
  return fill_template(layout_template(), {{"style", page_style()}, {"body", body}});
}

}  // namespace icekeel::report
