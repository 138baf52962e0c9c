#include "cli/run_plan.h"

#include <algorithm>
#include <ranges>

#include "base/json/json.h"
#include "base/text.h"
#include "engine/orphans.h"
#include "engine/receipts/store.h"
#include "plan/plan_json.h"
#include "plan/quarantine_step.h"
#include "terminal/plan_text.h"
#include "terminal/receipt_text.h"

namespace icekeel::cli {
namespace {

constexpr std::int64_t default_top = 10;

std::string plan_text(const terminal::Screen& screen, const plan::Plan& plan,
                      const maintain::QuarantineOptions& quarantine, std::int64_t top) {
  terminal::Page page(screen);
  terminal::render_plan(page, plan, top);
  if (std::ranges::any_of(plan.steps, [](const plan::Step& step) {
        return step.action >= policy::Action::expire && !plan::is_quarantine_step(step);
      })) {
    page.paragraph(!quarantine.is_enabled
                       ? terminal::Span("Removed files are deleted at once, and cannot be restored.",
                                        terminal::Tone::high)
                       : terminal::Span(fmt::format("Removed files wait in quarantine for {} first.",
                                                    format_duration(quarantine.keep_ms))),
                   0);
  }
  return page.take();
}

/// `orphans` is empty, or has an element for each step.
void report_not_run(Session& session, const engine::PreparedPlan& prepared,
                    std::span<const maintain::Orphans> orphans, const PlanPrelude& prelude) {
  if (session.wants_json()) {
    Json json = to_json(prepared.plan);
    json["plan_id"] = prepared.id;
    json.update(prelude.members);
    for (const auto& [i, found] : std::views::enumerate(orphans)) {
      json["steps"][i].update(maintain::kept_files_json(found));
      json["steps"][i]["files"] = maintain::files_json(found.files);
    }
    session.finish_json(std::move(json));
  } else if (session.is_dry_run() && (!prepared.plan.steps.empty() || prelude.run)) {
    session.streams().print("This is a dry run: nothing has been changed.\n");
  }
}

void report_step(Session& session, const plan::Step& step, const maintain::StepOutcome& outcome) {
  if (!session.wants_json()) {
    terminal::Page page(session.streams().screen());
    page.line();
    terminal::render_outcome(page, to_json(step, outcome));
    session.streams().print(page.take());
  }
  if (auto error = engine::failure_of(session.engine(), step, outcome.result))
    session.report({step.table, *std::move(error)}, exit_status(outcome.result.status));
}

}  // namespace

void run_plan(Session& session, engine::PreparedPlan prepared, engine::ApplyOptions options,
              std::optional<std::int64_t> top, PlanPrelude prelude) {
  const engine::Engine& engine = session.engine();
  engine::lease_length_ms(engine);  // This reports an invalid ICEKEEL_LEASE_MS before any question is asked.
  // Only a listing shows what `orphans` would remove, and a person should see that before saying yes.
  const bool lists_first = options.command == to_string(policy::Action::orphans) &&
                           (session.is_dry_run() || !session.is_confirmed());
  if (!options.file_list.empty())
    options.listed_files = engine::read_listed_files(engine, prepared.plan, options.file_list);
  const std::vector<maintain::Orphans> orphans =
      lists_first ? engine::preview_orphans(engine, prepared, options, top.value_or(default_top))
                  : std::vector<maintain::Orphans>();
  session.report_all(prepared.failures);

  const auto preview = [&](const terminal::Screen& screen) {
    std::string first = prelude.preview ? prelude.preview(screen) : "";
    if (prelude.run && prepared.plan.steps.empty() && prepared.plan.notes.empty()) return first;
    return first + plan_text(screen, prepared.plan, options.quarantine, top.value_or(default_top));
  };
  const bool is_idle = prepared.plan.steps.empty() && !prelude.run;
  // With a table that failed, "Nothing to do" would not be true.
  if (is_idle && !session.wants_json() && !session.has_failures())
    session.streams().print(preview(session.streams().screen()));
  const bool goes_ahead = !is_idle && confirm(session, preview);
  if (goes_ahead || session.is_confirmed())
    engine::record_failures(engine, options.command, prepared.failures);
  if (!goes_ahead) return report_not_run(session, prepared, orphans, prelude);
  if (prelude.run) prelude.run(prepared, prelude.members);
  if (prepared.plan.steps.empty()) return report_not_run(session, prepared, orphans, prelude);

  options.on_step = std::bind_front(report_step, std::ref(session));
  const engine::ApplyResult result = engine::apply_plan(engine, prepared, options);
  if (session.wants_json()) {
    Json json = to_json(prepared.plan, result.receipt);
    json.update(prelude.members);
    session.finish_json(std::move(json));
  } else if (!result.receipt_location.empty()) {
    session.streams().print(fmt::format("\nThe receipt is in {}\n", printable(result.receipt_location)));
  }
}

void plan_and_run(Session& session, std::string_view command, const RepairFlags& flags,
                  engine::PlanRequest request) {
  if (flags.analysis.tables.empty() != flags.all) {
    throw Error(ErrorKind::usage, flags.all ? "--all is given together with tables" : "no table is named",
                "Name tables, or pass --all for every table of the catalog.");
  }
  engine::ApplyOptions options = flags.run.options(command);
  // The cut-off must not move on while the question waits, or while earlier tables are repaired.
  if (command == to_string(policy::Action::orphans)) options.orphans_as_of_ms = session.now_ms();
  request.disposal = options.disposal();
  engine::PreparedPlan prepared;
  try {
    prepared = engine::plan_tables(session.engine(), flags.analysis.select(session), request);
  } catch (const Error& error) {
    if (session.is_confirmed() && error.kind() != ErrorKind::usage) {
      const table::TableFailure failure{{.text = flags.all ? "*" : join(flags.analysis.tables, " ")}, error};
      engine::record_failures(session.engine(), options.command, {&failure, 1});
    }
    throw;
  }
  run_plan(session, std::move(prepared), options, flags.run.top);
}

void run_single_repair(Session& session, policy::Action action, const RepairFlags& flags,
                       policy::AnalysisOptions options, std::optional<std::int64_t> settled_for_ms) {
  if (action >= policy::Action::expire && !options.branch.empty()) {
    throw Error(ErrorKind::usage,
                fmt::format("--branch: {} covers every branch at once, since branches share their files",
                            to_string(action)),
                "Leave out --branch. `icekeel ref` gives a branch a retention of its own.");
  }
  plan_and_run(session, to_string(action), flags,
               {.options = std::move(options),
                .scope = {.actions = {action},
                          .settled_for_ms = settled_for_ms,
                          .includes_managed = true,
                          .is_required = true},
                .check = std::bind_front(engine::require_action, action)});
}

}  // namespace icekeel::cli
