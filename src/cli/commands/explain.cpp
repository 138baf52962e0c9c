#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "terminal/practice_text.h"

namespace icekeel::cli {
namespace {

void run_explain(const std::string& name, Session& session) {
  const std::span<const diagnosis::Practice> practices =
      name.empty() ? diagnosis::all_practices() : std::span(&diagnosis::find_practice(name), 1);
  if (session.wants_json()) {
    Json entries = Json::array();
    for (const diagnosis::Practice& practice : practices) entries.push_back(to_json(practice));
    session.finish_json({{"entries", std::move(entries)}});
    return;
  }
  terminal::Page page(session.streams().screen());
  if (!name.empty()) terminal::render_practice(page, practices.front());
  for (const diagnosis::Practice& practice :
       name.empty() ? practices : std::span<const diagnosis::Practice>()) {
    page.line({{practice.id, terminal::Tone::strong}, "  ", practice.title});
    if (!practice.findings.empty()) page.paragraph({join(practice.findings, ", "), terminal::Tone::faint});
  }
  session.streams().print(page.take());
}

Runner declare_explain(Flags& flags) {
  auto name = std::make_shared<std::string>();
  flags.argument("FINDING", *name, /*required=*/false, "A finding's id, or a topic. Default: list them");
  return [name](Session& session) { run_explain(*name, session); };
}

}  // namespace

Command explain_command() {
  return {"explain", "Explain a finding and the best practice behind it, with sources",
          "  icekeel explain\n"
          "  icekeel explain trickle-ingest",
          declare_explain};
}

}  // namespace icekeel::cli
