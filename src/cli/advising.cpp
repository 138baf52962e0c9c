#include "cli/advising.h"

#include "base/calendar.h"
#include "base/text.h"
#include "catalog/describe.h"
#include "cli/applying.h"
#include "cli/planning.h"
#include "table/write/commit.h"
#include "terminal/plan_text.h"

namespace icekeel {
namespace {

/// A server outlives the instant at which its session began.
SurveyOptions options_now(const Session& session, const SurveyFlags& flags) {
  SurveyOptions options = flags.options(session);
  options.now_ms = current_time_ms();
  return options;
}

Plan plan_for_table(Session& session, const SurveyFlags& flags, const TableSource& source) {
  const auto check = [](const Survey& survey) { check_writable(survey.table); };
  const std::size_t earlier = session.failures().size();
  Plan plan = make_plan(session, {&source, 1}, {.options = options_now(session, flags), .check = check});
  if (session.failures().size() > earlier) throw Error(session.failures().back().error);
  return plan;
}

std::vector<std::string> typed_paths(const Session& session) {
  const Access& access = session.access();
  std::vector<std::string> texts = remap_texts(access);
  texts.append_range(session.invocation().access);
  texts.append_range(session.invocation().thresholds);
  texts.append_range(
      std::vector{access.catalog, session.state(),
                  std::string(find_property(access.environment, "ICEKEEL_CATALOG").value_or(""))});
  return texts;
}

/// Empty if there is none, since tables that are named by their folders need none.
std::string place_of_catalog(const Access& access) {
  try {
    return catalog_place(access);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

void ToolFlags::declare(Flags& flags) {
  survey.declare(flags, "The only tables that the tools may reach. Default: the whole catalog");
  flags.toggle("--allow-execute", allows_execution,
               "Let a plan be carried out once a person has approved it");
  flags.toggle("--redact", redacts, "Mask partition values and paths in all that leaves the machine");
}

Gate open_gate(const Session& session, std::string_view command) {
  // A dry run changes no table, but its proposals and refusals are still logged.
  Access access = session.access();
  access.is_dry_run = false;
  const std::string state = state_location(session);
  const std::string_view user = find_property(access.environment, "USER").value_or("");
  return {typed_location_store(access, state), state,
          fmt::format("{}{}{}", command, user.empty() ? "" : ", as ", user), current_time_ms};
}

Clinic open_clinic(Session& session, const ToolFlags& flags) {
  const SurveyFlags& survey = flags.survey;
  Clinic clinic{.origin = plan_origin(session), .typed_paths = typed_paths(session)};
  clinic.origin.place = place_of_catalog(session.access());
  clinic.tables = [&] { return select_tables(session.access(), survey.tables, survey.excluded); };
  clinic.diagnose = [&](const TableSource& source) {
    return diagnose(survey_table(load_table(source, session.access()),
                                 with_policy(options_now(session, survey), session.policy(), source.name),
                                 session.resources()),
                    survey.invocation(session));
  };
  clinic.plan = [&](const TableSource& source) { return plan_for_table(session, survey, source); };
  clinic.approve_command = [&](const std::string& plan_id) {
    return fmt::format("icekeel approve {}{}", plan_id,
                       session.state().empty() ? "" : " --state " + shell_quote(session.state()));
  };
  if (!flags.allows_execution || session.is_dry_run()) return clinic;
  clinic.execute = [&](SavedPlan saved) {
    PlanRun run = prepare_saved_plan(session, std::move(saved), {});
    run.command = "advisor";
    return carry_out_quietly(session, run, {});
  };
  return clinic;
}

Plan outline_of(const SavedPlan& saved) {
  Plan plan = saved.plan;
  for (Step& step : plan.steps) step.partitions.clear();
  return plan;
}

std::string proposal_text(const Screen& screen, const SavedPlan& saved) {
  Page page(screen);
  page.line({"Plan ", {saved.id, Tone::strong}});
  if (!saved.origin.place.empty()) page.line({"in the catalog " + saved.origin.place});
  if (!saved.plan.steps.empty()) page.line({"for the table at " + saved.plan.steps.front().location});
  for (const std::string& rule : saved.origin.remaps) page.line({"with --remap " + rule});
  page.line();
  render_plan(page, outline_of(saved), /*top=*/0);
  return page.take();
}

}  // namespace icekeel
