#include "advisor/tools.h"

#include <algorithm>
#include <ranges>

#include "base/cancellation.h"
#include "base/interrupt.h"
#include "base/json/access.h"
#include "base/text.h"
#include "catalog/describe.h"
#include "diagnosis/diagnosis_json.h"
#include "diagnosis/knowledge/knowledge.h"
#include "engine/apply.h"
#include "engine/diagnose.h"
#include "engine/layout.h"
#include "engine/saved_plans.h"
#include "plan/plan_json.h"

namespace icekeel::advisor {
namespace {

constexpr std::size_t tables_per_page = 25;
constexpr std::size_t listed_partitions = 3;

Json takes_text(const char* name, const char* description) {
  return {{"type", "object"},
          {"properties", {{name, {{"type", "string"}, {"description", description}}}}},
          {"required", {name}}};
}

std::string text_argument(const Json& arguments, const char* name) {
  if (const Json& argument = member_or_null(arguments, name); argument.is_string()) return argument;
  throw Error(ErrorKind::usage, fmt::format("the argument '{}' is required, as a string", name));
}

Json table_in_brief(const diagnosis::Diagnosis& diagnosis) {
  Json findings = Json::array();
  for (const diagnosis::Finding& finding : diagnosis.findings) findings.push_back(finding.id);
  return {{"table", diagnosis.name.text},
          {"health", diagnosis.findings.empty() ? "ok" : to_string(diagnosis.findings.front().severity)},
          {"findings", std::move(findings)},
          {"data_files", diagnosis.inventory.data.files},
          {"data_bytes", diagnosis.inventory.data.bytes},
          {"records", diagnosis.inventory.data.records}};
}

/// The diagnosis, with the findings first and without its long lists.
Json metrics_of(const diagnosis::Diagnosis& diagnosis) {
  Json whole = to_json(diagnosis, listed_partitions);
  whole["commits"].erase("timeline");
  whole["partitions"].erase("all");
  whole["storage"].erase("expiry");
  for (Json& finding : whole["findings"]) {
    if (finding["id"] != "unreadable-history") continue;
    // The summary repeats the files' errors, which may quote their contents.
    finding["summary"] = "Files of other snapshots cannot be read.";
    for (Json& file : finding["evidence"]["files"]) file.erase("message");
  }
  Json metrics = Json::object();
  for (const char* key : {"table", "location", "format_version", "findings", "inventory", "partitions",
                          "clustering", "commits", "deletes", "manifests", "storage"})
    metrics[key] = std::move(whole[key]);
  return metrics;
}

/// Paths from the command line and the environment, which commands and errors may repeat.
std::vector<std::string> typed_paths(const ToolBackend& backend) {
  const engine::Engine& engine = backend.engine;
  const catalog::Access& access = engine.access();
  std::vector<std::string> texts = engine::remap_texts(access);
  texts.append_range(engine.invocation().access);
  texts.append_range(engine.invocation().thresholds);
  texts.append_range(backend.options.query_sources);
  for (const policy::PolicyRule& rule : engine.policy().rules)
    texts.append_range(rule.query_sources.value_or(std::vector<std::string>()));
  texts.append_range(
      std::vector{access.catalog, engine.chosen_state_folder(),
                  std::string(find_property(access.environment, "ICEKEEL_CATALOG").value_or(""))});
  return texts;
}

/// Empty if there is none, since tables that are named by their folders need none.
std::string place_of_catalog(const catalog::Access& access) {
  try {
    return catalog::catalog_address(access);
  } catch (const Error&) {
    return "";
  }
}

Json picked(const Json& object, std::initializer_list<const char*> keys) {
  Json kept = Json::object();
  for (const char* key : keys) {
    if (object.contains(key)) kept[key] = object[key];
  }
  return kept;
}

}  // namespace

std::span<const ToolSpec> tools_of(Mode mode) {
  static const std::vector<ToolSpec> tools = {
      {"list_tables",
       "Lists Iceberg tables with their health and findings, 25 at a time.",
       {{"type", "object"},
        {"properties",
         {{"pattern", {{"type", "string"}, {"description", "A glob, such as sales.*"}}},
          {"offset", {{"type", "integer"}, {"description", "The next_offset of the last page"}}}}}}},
      {"get_metrics", "Gives one table's findings and measured figures. Sizes are bytes.",
       takes_text("table", "Its name, such as db.events")},
      {"lookup_best_practice",
       "Gives the practice behind a finding, with its properties, thresholds and sources.",
       takes_text("topic",
                  "A finding's id; or small-files, compaction-strategy, partitioning, snapshots, orphans, "
                  "manifests, merge-on-read or v3")},
      {"suggest_layout",
       "Forecasts what one table's logged queries read, now and under other orders of its rows, and says "
       "whether a "
       "rewrite pays. It changes nothing; a person applies the result with `icekeel layout --apply`.",
       takes_text("table", "Its name, such as db.events")},
      {"propose_remediation",
       "Plans the repair of one table, and gives its steps, their forecasts and a plan_id. It changes no "
       "table.",
       takes_text("table", "Its name, such as db.events"), Mode::advise},
      {"execute_remediation",
       "Carries out a proposed plan. It is refused unless a person has approved that plan_id, which no tool "
       "can do.",
       takes_text("plan_id", "From propose_remediation"), Mode::remediate}};
  return {tools.begin(), std::ranges::find_if(tools, [&](const ToolSpec& tool) { return tool.mode > mode; })};
}

Toolbox::Toolbox(ToolBackend backend, ApprovalGate gate, Mode mode, bool redacts)
    : backend_(std::move(backend)),
      origin_(engine::plan_origin(backend_.engine)),
      gate_(std::move(gate)),
      mode_(mode) {
  origin_.place = place_of_catalog(backend_.engine.access());
  if (!redacts) return;
  redactor_.emplace();
  for (const std::string& text : typed_paths(backend_)) {
    // A bare word is a name, and would be found inside other words.
    if (text.size() < 3 || text.find_first_of("/ .") == std::string::npos) continue;
    redactor_->mask_path(text);
    if (text.contains('\'')) redactor_->mask_path(shell_quote(text));
  }
}

ToolResult Toolbox::call(const std::string& name, const Json& arguments) {
  ToolResult result;
  try {
    result.output = run(name, arguments);
    result.is_error = result.output.contains("error");
  } catch (const std::exception&) {
    check_cancelled();
    result = {error_json(current_error()), /*is_error=*/true};
  }
  const bool is_our_text = name == "lookup_best_practice" && !result.is_error;
  result.output = bounded(redactor_ && !is_our_text ? redactor_->mask(result.output) : result.output);
  return result;
}

Json Toolbox::error_json(const Error& error) const {
  // A file's error may quote its contents, which must not reach a model.
  const bool is_about_reach = error.kind() == ErrorKind::not_found || error.kind() == ErrorKind::denied ||
                              error.kind() == ErrorKind::io;
  if (error.kind() == ErrorKind::invalid || (!error.file().empty() && (redactor_ || !is_about_reach)))
    return {{"error", "a file cannot be read"},
            {"file", error.file()},
            {"next_step", "`icekeel check` says more."}};
  return {{"error", error.what()}, {"next_step", error.next_step()}};
}

Json Toolbox::run(const std::string& name, const Json& arguments) {
  if (name == "execute_remediation") {
    // Whatever is wrong with the call, the attempt goes in the log.
    const Json id = arguments.is_object() ? arguments.value("plan_id", Json()) : Json();
    return execute(id.is_string() ? id.get<std::string>().substr(0, 100) : "");
  }
  if (!std::ranges::contains(tools_of(mode_), name, &ToolSpec::name))
    throw Error(ErrorKind::usage, "there is no such tool in this mode");
  if (!arguments.is_object()) throw Error(ErrorKind::usage, "the arguments are not a JSON object");
  if (name == "list_tables") return list_tables(arguments);
  if (name == "lookup_best_practice")
    return to_json(diagnosis::find_practice(text_argument(arguments, "topic")));
  const table::TableSource table = table_named(unmask(text_argument(arguments, "table")));
  if (name == "suggest_layout") return suggest_layout(table);
  return name == "get_metrics" ? metrics_of(diagnose_table(table)) : propose(table);
}

/// Looks only among the allowed tables, so a model cannot reach a table by inventing a path or a name.
table::TableSource Toolbox::table_named(const std::string& name) const {
  std::vector<std::string> names;
  for (const table::TableSource& source : backend_.tables()) {
    if (source.name.text == name) return source;
    names.push_back(source.name.text);
  }
  const std::string suggestion = did_you_mean(name, names);
  throw Error(ErrorKind::not_found, "that is not one of the tables",
              suggestion.empty() ? "See list_tables." : suggestion);
}

diagnosis::Diagnosis Toolbox::diagnose_table(const table::TableSource& table) const {
  engine::Diagnoses found = engine::diagnose_tables(backend_.engine, {&table, 1}, backend_.options);
  if (!found.failures.empty()) throw Error(found.failures.front().error);
  return std::move(found.tables.front());
}

std::string Toolbox::approve_command(const std::string& plan_id) const {
  const std::string& state = backend_.engine.chosen_state_folder();
  return fmt::format("icekeel approve {}{}", plan_id, state.empty() ? "" : " --state " + shell_quote(state));
}

Json Toolbox::list_tables(const Json& arguments) {
  const Json offset = arguments.value("offset", Json());
  const Json pattern = arguments.value("pattern", Json());
  if ((!offset.is_null() && !(offset.is_number_integer() && offset >= 0)) ||
      (!pattern.is_null() && !pattern.is_string()))
    throw Error(ErrorKind::usage, "'offset' must be a whole number, and 'pattern' a string");
  std::vector<table::TableSource> sources = backend_.tables();
  std::erase_if(sources, [&](const table::TableSource& source) {
    return pattern.is_string() && !pattern.get<std::string>().empty() &&
           !glob_matches(pattern, source.name.text);
  });
  const std::size_t first = std::min(offset.is_null() ? 0 : offset.get<std::size_t>(), sources.size());
  const std::size_t end = std::min(first + tables_per_page, sources.size());
  Json tables = Json::array();
  for (const table::TableSource& source : std::span(sources).subspan(first, end - first)) {
    try {
      tables.push_back(table_in_brief(diagnose_table(source)));
    } catch (const Error& error) {
      check_cancelled();
      tables.push_back({{"table", source.name.text}});
      tables.back().update(error_json(error));
    }
  }
  return {{"total", sources.size()},
          {"next_offset", end < sources.size() ? Json(end) : Json()},
          {"tables", std::move(tables)}};
}

/// The logs are those that the user has named. The advice holds none of their literals.
Json Toolbox::suggest_layout(const table::TableSource& table) const {
  const engine::LayoutAdvice advice =
      engine::advise_layouts(backend_.engine, {&table, 1}, {backend_.options});
  if (!advice.failures.empty()) throw Error(advice.failures.front().error);
  return to_json(advice.tables.at(0));
}

Json Toolbox::propose(const table::TableSource& table) {
  const engine::PreparedPlan prepared = engine::plan_tables(
      backend_.engine, {&table, 1}, {.options = backend_.options, .check = engine::require_writable});
  if (!prepared.failures.empty()) throw Error(prepared.failures.front().error);
  const plan::Plan& plan = prepared.plan;
  Json steps = Json::array();
  for (const plan::Step& step : plan.steps)
    steps.push_back(picked(to_json(step), {"action", "summary", "forecast", "cost", "notes", "time_travel"}));
  Json output = {
      {"table", table.name.text}, {"plan_id", nullptr}, {"steps", steps}, {"notes", to_json(plan.notes)}};
  if (plan.steps.empty()) return output;
  const std::string id = gate_.propose(plan, origin_);
  output["plan_id"] = id;
  output["approval"] = {{"needs", "A person must run this command, which shows the plan and asks."},
                        {"command", approve_command(id)}};
  Json summaries = Json::array();
  for (const plan::Step& step : plan.steps) summaries.push_back(step.summary);
  actions_.push_back({{"event", "proposed"},
                      {"summaries", std::move(summaries)},
                      {"plan_id", id},
                      {"table", table.name.text},
                      {"command", approve_command(id)}});
  return output;
}

/// Returns only for a plan whose approval it has just used up.
Proposed Toolbox::admit(const std::string& plan_id) {
  if (mode_ != Mode::remediate || !backend_.allows_execution || backend_.engine.is_dry_run()) {
    throw Error(ErrorKind::denied, "execution is off",
                "A person must start icekeel with --allow-execute and without --dry-run; and for `advise`, "
                "with --mode remediate.");
  }
  Proposed plan = gate_.find(plan_id);
  for (const plan::Step& step : plan.saved.plan.steps) table_named(step.table.text);
  // A copy of a table has the same UUID, so only the catalog and the remaps tell the two apart.
  if (plan.saved.origin.place != origin_.place || plan.saved.origin.remaps != origin_.remaps)
    throw Error(ErrorKind::denied, "the plan was proposed for another catalog, or with other --remap rules",
                "Propose one here.");
  std::optional<std::string> refusal = gate_.redeem(plan);
  // A person is asked about each plan only once, so that a model cannot wear them down.
  const auto was_tried = [&](const Json& action) {
    return action["plan_id"] == plan_id && action["event"] != "proposed";
  };
  if (refusal && backend_.ask && std::ranges::none_of(actions_, was_tried)) {
    if (!backend_.ask(plan.saved)) throw Error(ErrorKind::denied, "the person declined this plan");
    gate_.approve(plan, default_approval_ms);
    refusal = gate_.redeem(plan);
  }
  if (refusal) throw Error(ErrorKind::denied, *refusal, "A person must run: " + approve_command(plan_id));
  return plan;
}

Json Toolbox::execute(const std::string& plan_id) {
  const auto note = [&](const char* event, const Json& details) {
    actions_.push_back({{"event", event}, {"plan_id", plan_id}});
    actions_.back().update(details);
    gate_.record(event, plan_id, details);
  };
  std::optional<Proposed> plan;
  try {
    plan = admit(plan_id);
  } catch (Error& error) {
    note("refused", {{"reason", error.what()}});
    error.add_context("refused");
    throw;
  }
  const InterruptGuard until_it_is_recorded;
  engine::PreparedPlan prepared;
  engine::ApplyResult applied;
  try {
    prepared = engine::prepare_saved_plan(backend_.engine, std::move(plan->saved));
    applied = engine::apply_plan(backend_.engine, prepared, {.command = "advisor"});
  } catch (const std::exception& error) {
    status_ = std::max(status_, maintain::StepStatus::failed);
    note("failed", {{"reason", error.what()}});
    throw;
  }
  // A step's reason may quote a row, so it stays in the receipt.
  Json steps = Json::array();
  for (const auto& [step, outcome] : std::views::zip(prepared.plan.steps, applied.receipt.outcomes))
    steps.push_back(picked(to_json(step, outcome), {"table", "action", "status", "actual"}));
  const bool has_failed = !applied.failures.empty();
  status_ = std::max(status_, applied.receipt.status());
  failures_.append_range(applied.failures);
  Json result = {{"receipt_id", applied.receipt.id}, {"steps", std::move(steps)}};
  note(has_failed ? "failed" : "executed", result);
  if (has_failed)
    result.update(
        {{"error", "a step did not succeed"}, {"next_step", "A person can read why in the receipt."}});
  return result;
}

}  // namespace icekeel::advisor
