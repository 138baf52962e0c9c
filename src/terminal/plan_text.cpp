#include "terminal/plan_text.h"

#include <ranges>

#include "base/text.h"
#include "plan/costs.h"

namespace icekeel::terminal {
namespace {

constexpr std::size_t step_indent = 5;

std::string forecast_text(const plan::Forecast& forecast) {
  std::vector<std::string> parts;
  const auto add_change = [&](std::string_view name, const std::optional<plan::Change>& change) {
    if (!change || change->removed + change->added == 0) return;
    parts.push_back(
        fmt::format("{} {} → {}", name, format_count(change->before), format_count(change->after())));
  };
  add_change("data files", forecast.data_files);
  add_change("delete files", forecast.delete_files);
  add_change("manifests", forecast.manifests);
  add_change("snapshots", forecast.snapshots);
  if (forecast.bytes_read > 0) parts.push_back("reads " + format_bytes(forecast.bytes_read));
  if (forecast.bytes_freed != 0) {
    parts.push_back(forecast.bytes_freed ? "frees " + format_bytes(*forecast.bytes_freed)
                                         : "what it frees is unknown until it runs");
  }
  return join(parts, ", ");
}

std::string cost_text(const plan::Step& step, const plan::Cost& cost) {
  if (!cost.monthly_storage_usd) return "What it costs and saves is unknown until it runs.";
  std::string text = fmt::format("Costs {} for about {}", plan::format_dollars(cost.requests_usd),
                                 counted(cost.read_requests + cost.write_requests, "request"));
  if (cost.quarantine_usd > 0)
    text +=
        fmt::format(", and {} while the files wait in quarantine", plan::format_dollars(cost.quarantine_usd));
  const double monthly = *cost.monthly_storage_usd;
  if (monthly == 0) return text + ".";
  return fmt::format("{}. Storage then costs {} a month {}{}.", text, plan::format_dollars(monthly),
                     monthly < 0 ? "less" : "more",
                     step.action < policy::Action::expire ? ", until the old files expire" : "");
}

void render_step(Page& page, const plan::Step& step, std::size_t number, std::size_t top) {
  page.line({fmt::format("{}. ", number),
             {to_string(step.action), Tone::strong},
             "  ",
             {forecast_text(step.forecast), Tone::accent}},
            2);
  page.paragraph(step.summary, step_indent);
  if (step.cost) page.paragraph(cost_text(step, *step.cost), step_indent);
  for (const std::string& note : step.notes) page.paragraph({note, Tone::faint}, step_indent);
  std::vector<GridRow> rows;
  for (const plan::StepPartition& partition :
       step.partitions | std::views::take(std::min(top, step.partitions.size()))) {
    rows.push_back({partition_label(step.specs.at(partition.spec_id), partition.key),
                    format_count(partition.files_removed), format_count(partition.files_added),
                    format_bytes(partition.bytes_read)});
  }
  page.grid({left("partition"), right("files"), right("become"), right("reads")}, rows, step_indent);
  page.more(step.partitions.size(), top);
}

}  // namespace

void render_plan(Page& page, const plan::Plan& plan, std::size_t top) {
  const auto same_table = [](const plan::Step& a, const plan::Step& b) {
    return a.table.text == b.table.text;
  };
  for (const auto steps : plan.steps | std::views::chunk_by(same_table)) {
    page.line({{steps.front().table.text, Tone::strong}});
    for (std::size_t number = 1; const plan::Step& step : steps) render_step(page, step, number++, top);
    page.line();
  }
  for (const plan::PlanNote& note : plan.notes)
    page.paragraph({note.table.text + ": " + note.message, Tone::medium}, 0);
  if (plan.steps.empty()) {
    page.line({{"Nothing to do.", Tone::good}});
    return;
  }
  page.paragraph(
      fmt::format("In all: {}, which would read {} and free {}.", counted(std::ssize(plan.steps), "step"),
                  format_bytes(plan.bytes_read()), format_bytes(plan.bytes_freed())),
      0);
  if (!plan.cost_assumptions.empty()) page.paragraph({plan.cost_assumptions, Tone::faint}, 0);
}

std::string render_script(const plan::Plan& plan, std::span<const plan::StepSql> sql) {
  std::vector<std::string> blocks;
  for (const auto& [step, translated] : std::views::zip(plan.steps, sql)) {
    std::string block =
        plan::sql_comment(fmt::format("{}, {}: {}", step.table.text, to_string(step.action), step.summary)) +
        "\n";
    block += plan::sql_comment("Forecast: " + forecast_text(step.forecast) + ".") + "\n";
    for (const std::string& note : step.notes) block += plan::sql_comment(note) + "\n";
    for (const std::string& caveat : translated.caveats) block += plan::sql_comment(caveat) + "\n";
    for (const std::string& statement : translated.statements) block += statement + ";\n";
    blocks.push_back(std::move(block));
  }
  for (const plan::PlanNote& note : plan.notes)
    blocks.push_back(plan::sql_comment(note.table.text + ": " + note.message) + "\n");
  if (plan.steps.empty()) blocks.push_back(plan::sql_comment("Nothing to do.") + "\n");
  return join(blocks, "\n");
}

std::string proposal_text(const Screen& screen, const plan::SavedPlan& saved) {
  Page page(screen);
  page.line({"Plan ", {saved.id, Tone::strong}});
  if (!saved.origin.place.empty()) page.line({"in the catalog " + saved.origin.place});
  if (!saved.plan.steps.empty()) page.line({"for the table at " + saved.plan.steps.front().location});
  for (const std::string& rule : saved.origin.remaps) page.line({"with --remap " + rule});
  page.line();
  render_plan(page, saved.outline(), /*top=*/0);
  return page.take();
}

}  // namespace icekeel::terminal
