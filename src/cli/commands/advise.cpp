#include <stdio_ext.h>
#include <termios.h>
#include <unistd.h>

#include "advisor/conversation.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/confirm.h"
#include "cli/flags/tool_flags.h"
#include "diagnosis/diagnosis_json.h"
#include "engine/diagnose.h"
#include "io/location.h"
#include "terminal/diagnosis_text.h"
#include "terminal/plan_text.h"
#include "terminal/practice_text.h"

namespace icekeel::cli {
namespace {

struct AdviseFlags {
  ToolFlags tools;
  std::string question;
  std::string mode = "advise";
  std::string model;
  std::string model_url;
  std::optional<std::int64_t> max_turns;
  std::optional<std::int64_t> max_tokens;
  bool shows_request = false;
};

advisor::Mode advise_mode(const AdviseFlags& flags) {
  const std::vector<std::string> names = {"summarize", "advise", "remediate"};
  const auto found = std::ranges::find(names, flags.mode);
  if (found == names.end())
    throw Error(ErrorKind::usage, fmt::format("--mode: '{}' is not a mode", flags.mode),
                suggest_one_of(flags.mode, names));
  const auto mode = static_cast<advisor::Mode>(found - names.begin());
  if (flags.tools.allows_execution && mode != advisor::Mode::remediate)
    throw Error(ErrorKind::usage, "--allow-execute is for --mode remediate", "Pass both, or neither.");
  return mode;
}

/// The findings of the worst tables, and the practice behind them.
Json advise_by_rules(Session& session, const AnalysisFlags& flags,
                     std::span<const table::TableSource> sources, advisor::Mode mode, terminal::Page& page) {
  constexpr std::size_t max_tables = 10;
  const engine::Diagnoses found =
      engine::diagnose_tables(session.engine(), sources, flags.options(session.now_ms()));
  session.report_all(found.failures);
  const std::vector<diagnosis::Diagnosis>& diagnoses = found.tables;
  std::vector<const diagnosis::Practice*> practices;
  Json tables = Json::array();
  for (const diagnosis::Diagnosis& diagnosis : diagnoses) {
    tables.push_back({{"table", diagnosis.name.text}, {"findings", to_json(diagnosis, 0)["findings"]}});
    for (const diagnosis::Finding& finding : tables.size() <= max_tables
                                                 ? std::span(diagnosis.findings)
                                                 : std::span<const diagnosis::Finding>()) {
      if (const diagnosis::Practice* practice = &diagnosis::find_practice(finding.id);
          !std::ranges::contains(practices, practice))
        practices.push_back(practice);
    }
  }
  if (diagnoses.size() == 1) {
    page.heading(diagnoses.front().name.text);
    terminal::render_findings(page, diagnoses.front());
  } else if (!diagnoses.empty()) {
    page.line();
    terminal::render_inventory(page, diagnoses, std::max(max_tables, diagnoses.size()));
  }
  Json entries = Json::array();
  for (const diagnosis::Practice* practice : practices) {
    entries.push_back(to_json(*practice));
    if (mode != advisor::Mode::summarize) terminal::render_practice_briefly(page, *practice);
  }
  return {{"tables", std::move(tables)}, {"practices", std::move(entries)}};
}

/// icekeel itself reports what was proposed and run, whatever the model claims.
void render_actions(terminal::Page& page, const Json& actions, const Session& session) {
  page.heading("What was done", actions.empty()
                                    ? terminal::Span("nothing: no table was changed", terminal::Tone::faint)
                                    : terminal::Span());
  for (const Json& action : actions) {
    const std::string event = action["event"];
    page.line({{fmt::format("{:<9}", event), event == "executed"   ? terminal::Tone::good
                                             : event == "proposed" ? terminal::Tone::plain
                                                                   : terminal::Tone::high},
               action["plan_id"].get<std::string>(),
               "  ",
               action.value("table", action.value("reason", ""))},
              2);
    for (const Json& summary : action.value("summaries", Json()))
      page.paragraph(summary.get<std::string>(), 11);
    const bool was_run = std::ranges::any_of(actions, [&](const Json& other) {
      return other["plan_id"] == action["plan_id"] && other.contains("receipt_id");
    });
    if (event == "proposed" && !was_run) {
      const std::string file = fmt::format("plans/{}.json", action["plan_id"].get<std::string>());
      page.line({{"$ ", terminal::Tone::faint},
                 {command_line(session.engine().invocation(),
                               {"apply", io::child_of(engine::state_location(session.engine()), file)}),
                  terminal::Tone::accent}},
                11);
    }
    for (const Json& step : action.value("steps", Json()))
      page.line({fmt::format("{}: {} {}", step.value("table", ""), step.value("action", ""),
                             step.value("status", ""))},
                11);
  }
}

Json render_advice(terminal::Page& page, const advisor::Advice& advice, const advisor::Model& model) {
  page.line({{fmt::format("{}, in {} and {}", model.name, counted(advice.turns, "turn"),
                          counted(advice.tokens, "token")),
              terminal::Tone::faint}});
  // The margin keeps the model's words apart from ours.
  for (const std::string& line :
       advice.answer.empty() ? std::vector<std::string>() : split(advice.answer, '\n'))
    page.line({{"│ ", terminal::Tone::faint}, replace_all(line, "\t", "    ")});
  if (!advice.cut_short_by.empty())
    page.line({{"It was cut short by " + advice.cut_short_by + ".", terminal::Tone::medium}});
  Json flags = Json::array();
  if (!advice.unsupported_claims.empty())
    page.heading("Not backed by any tool", {"check these before you rely on them", terminal::Tone::medium});
  for (const auto& [kind, text] : advice.unsupported_claims) {
    page.line({{fmt::format("{:<9}", kind), terminal::Tone::medium}, text}, 2);
    flags.push_back({{"kind", kind}, {"text", text}});
  }
  const auto or_nothing = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"answer", or_nothing(advice.answer)},
          {"flags", std::move(flags)},
          {"cut_short_by", or_nothing(advice.cut_short_by)},
          {"turns", advice.turns},
          {"tokens", advice.tokens}};
}

/// The tables are found once, so a model sees one catalog throughout.
advisor::Toolbox advise_toolbox(const AdviseFlags& flags, const std::vector<table::TableSource>& sources,
                                Session& session) {
  advisor::ToolBackend backend = flags.tools.backend(session);
  backend.tables = [&sources] { return sources; };
  // --yes does not count as approval, since it is given before there is a plan to read.
  if (can_ask()) {
    backend.ask = [&](const plan::SavedPlan& saved) {
      // Nor does anything that was typed while waiting for the model.
      __fpurge(stdin);
      tcflush(STDIN_FILENO, TCIFLUSH);
      return ask_to_go_ahead(session, terminal::proposal_text({}, saved));
    };
  }
  return {std::move(backend), advisor::open_gate(session.engine(), "advise"), advise_mode(flags),
          flags.tools.redacts};
}

void finish_advice(Session& session, terminal::Page& page, const Json& json) {
  session.wants_json() ? session.finish_json(json) : session.streams().print(page.take());
}

void consult(const AdviseFlags& flags, const advisor::Model& model,
             const std::vector<table::TableSource>& sources, Session& session) {
  advisor::Toolbox toolbox = advise_toolbox(flags, sources, session);
  std::vector<std::string> names;
  for (const table::TableSource& source : sources) names.push_back(source.name.text);
  const advisor::ConversationLimits usual;
  advisor::Conversation conversation(
      model, toolbox, flags.question, names,
      {flags.max_turns.value_or(usual.turns), flags.max_tokens.value_or(usual.tokens)},
      session.access().events);
  terminal::Page page(session.streams().screen());
  Json json = {{"model", model.name}};
  if (flags.shows_request) {
    json.update({{"url", public_uri(model.url)}, {"request", conversation.request()}});
    page.line({{"Nothing was sent. This would go to " + public_uri(model.url) + ":", terminal::Tone::faint}});
    for (const std::string& line : split(to_indented_text(conversation.request()), '\n')) page.line({line});
    return finish_advice(session, page, json);
  }
  advisor::Advice advice;
  try {
    advice = std::move(conversation).run();
    json.update(render_advice(page, advice, model));
    if (advice.answer.empty())
      throw Error(ErrorKind::io, "the model gave no answer",
                  "Try another, or raise --max-turns or --max-tokens.");
  } catch (const Error& error) {
    session.report({.error = error});
    page.line({{"Without an answer from the model, this is the advice of icekeel's rules.",
                terminal::Tone::medium}});
    json.update(advise_by_rules(session, flags.tools.analysis, sources, toolbox.mode(), page));
  }
  json["actions"] = toolbox.actions();
  render_actions(page, toolbox.actions(), session);
  session.report_all(toolbox.take_failures());
  session.raise_status(exit_status(toolbox.status()));
  finish_advice(session, page, json);
}

void run_advise(const AdviseFlags& flags, Session& session) {
  const advisor::Mode mode = advise_mode(flags);
  const catalog::Access& access = session.access();
  const std::string name(flags.model.empty() ? find_property(access.environment, "ICEKEEL_MODEL").value_or("")
                                             : flags.model);
  if (name.empty() && (flags.shows_request || !flags.model_url.empty()))
    throw Error(ErrorKind::usage, "no model is named, so nothing would be sent",
                "Pass --model, or set ICEKEEL_MODEL.");
  const auto model = name.empty()
                         ? std::nullopt
                         : std::optional(advisor::open_model({name, flags.model_url, access.properties,
                                                              access.environment, access.events}));
  const std::vector<table::TableSource> sources = flags.tools.analysis.select(session);
  for (const table::TableSource& source :
       model ? std::span(sources) : std::span<const table::TableSource>()) {
    if (source.failure) throw Error(*source.failure);
  }
  if (model) return consult(flags, *model, sources, session);

  terminal::Page page(session.streams().screen());
  page.paragraph(
      {fmt::format("No model is configured, so this is the advice of icekeel's rules{}. --model names one.",
                   flags.question.empty() ? "" : ", and not an answer to the question"),
       terminal::Tone::faint},
      0);
  Json json = {{"model", nullptr}};
  json.update(advise_by_rules(session, flags.tools.analysis, sources, mode, page));
  finish_advice(session, page, json);
}

Runner declare_advise(Flags& flags) {
  auto options = std::make_shared<AdviseFlags>();
  options->tools.declare(flags);
  flags.text("--ask", "QUESTION", options->question,
             "A question for the model. It is sent unchanged, even with --redact");
  flags.text("--mode", "MODE", options->mode,
             "summarize, advise (the default; may propose plans) or remediate (may run approved plans)");
  flags.text("--model", "PROVIDER:NAME", options->model,
             "bedrock, anthropic or openai. Default: ICEKEEL_MODEL, or else none");
  flags.text("--model-url", "URL", options->model_url, "Another server, such as http://127.0.0.1:8080/v1");
  flags.count("--max-turns", 1, options->max_turns, "The most requests to send to the model. Default: 12");
  flags.count("--max-tokens", 1, options->max_tokens,
              "The most input and output tokens to use in total. Default: 200000");
  flags.toggle("--show-request", options->shows_request, "Print the first request, and send nothing");
  return [options](Session& session) { run_advise(*options, session); };
}

}  // namespace

Command advise_command() {
  return {"advise", "Get advice on tables, from a language model or from icekeel's rules",
          "  icekeel advise db.events\n"
          "  icekeel advise db.events --ask 'why is it slow?' --model bedrock:MODEL_ID --redact\n"
          "  icekeel advise db.events --model openai:local --model-url http://127.0.0.1:8080/v1 \\\n"
          "      --mode remediate --allow-execute",
          declare_advise};
}

}  // namespace icekeel::cli
