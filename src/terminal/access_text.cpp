#include "terminal/access_text.h"

#include <array>

#include "base/secrets.h"

namespace icekeel::terminal {

void render_access(Page& page, const verify::TableAccess& access) {
  constexpr std::array tones = {Tone::good, Tone::high, Tone::medium, Tone::faint};
  constexpr std::size_t detail_indent = 10;
  page.line({{without_secrets(access.table.text), Tone::strong}});
  for (const verify::AccessCheck& check : access.checks) {
    const bool is_missing =
        check.outcome == verify::AccessOutcome::failed || check.outcome == verify::AccessOutcome::unavailable;
    page.line({fmt::format("{:<8}", check.operation),
               {to_string(check.outcome), tones.at(std::to_underlying(check.outcome))},
               {is_missing ? fmt::format("; needed for {}", check.needed_for) : "", Tone::faint}},
              2);
    if (!check.detail.empty()) page.paragraph(check.detail, detail_indent);
    if (!check.next_step.empty()) page.paragraph({check.next_step, Tone::accent}, detail_indent);
  }
}

}  // namespace icekeel::terminal
