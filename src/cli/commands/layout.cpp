#include "engine/layout.h"

#include <algorithm>

#include "base/text.h"
#include "cli/run_plan.h"
#include "cli/write_report.h"
#include "terminal/layout_text.h"

namespace icekeel::cli {
namespace {

struct LayoutFlags {
  AnalysisFlags analysis;
  std::vector<std::string> queries;
  std::vector<std::string> kinds;
  std::string target_file_size;
  std::string html;
  bool applies = false;
  bool stores_only = false;
  std::optional<std::int64_t> budget_bytes;
  RunFlags run;
};

engine::LayoutRequest layout_request(const LayoutFlags& flags, const Session& session) {
  if (!flags.applies && (flags.stores_only || flags.budget_bytes || flags.run.max_duration_ms))
    throw Error(ErrorKind::usage, "--store-only, --budget and --max-duration need --apply",
                "Without it, nothing is changed.");
  if (flags.applies && flags.analysis.tables.empty())
    throw Error(ErrorKind::usage, "--apply needs a table", "Name tables, or a glob such as 'db.*'.");
  engine::LayoutRequest request{
      flags.analysis.options(session.now_ms()), {}, flags.budget_bytes, flags.stores_only};
  request.options.query_sources = flags.queries;
  if (!flags.target_file_size.empty()) {
    policy::check_threshold_overrides({{"target-file-size", flags.target_file_size}}, "--target-file-size");
    request.options.threshold_overrides["target-file-size"] = flags.target_file_size;
  }
  const std::vector<std::string> known = {"sort", "zorder", "tree", "bloom", "partition"};
  for (const std::string& kind : flags.kinds) {
    if (!std::ranges::contains(known, kind))
      throw Error(ErrorKind::usage, fmt::format("--only: '{}' is not a kind of layout", kind),
                  suggest_one_of(kind, known));
    request.kinds.insert(kind);
  }
  return request;
}

/// Of a whole catalog, only the tables that the log reads are worth a page.
void print_advice(Session& session, std::span<const layout::Advice> tables) {
  terminal::Page page(session.streams().screen());
  std::int64_t unread = 0;
  for (const layout::Advice& advice : tables) {
    if (advice.queries.used == 0 && tables.size() > 1) {
      ++unread;
      continue;
    }
    terminal::render_advice(page, advice);
    page.line();
  }
  if (unread > 0)
    page.paragraph(
        fmt::format("No query in the log reads {} of the {}.", unread, counted(std::ssize(tables), "table")),
        0);
  session.streams().print(page.take());
}

std::string layout_changes_text(const terminal::Screen& screen,
                                std::span<const engine::LayoutChange> changes) {
  terminal::Page page(screen);
  for (const engine::LayoutChange& change : changes) {
    page.line({{change.base.name.text, terminal::Tone::strong}});
    for (const std::string& effect : change.effects) page.paragraph(effect);
    page.line();
  }
  return page.take();
}

void store_layouts(Session& session, std::span<const engine::LayoutChange> changes,
                   engine::PreparedPlan& prepared, Json& listed) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const table::TableName& name = changes[i].base.name;
    const auto [status, failure] = engine::store_layout(session.engine(), changes[i]);
    listed[i]["status"] = to_string(status);
    if (failure) {
      session.report({name, *failure}, exit_status(status));
      prepared = engine::part_of(prepared, [&](const plan::Step& step) { return step.table != name; });
    } else if (!session.wants_json()) {
      session.streams().print(
          fmt::format("The layout of {} is stored, and `icekeel fix` keeps it.\n", printable(name.text)));
    }
  }
}

void apply_layouts(Session& session, const LayoutFlags& flags, engine::PreparedLayouts layouts,
                   Json members) {
  PlanPrelude prelude{std::move(members)};
  Json& listed = prelude.members["changes"] = Json::array();
  for (const engine::LayoutChange& change : layouts.changes)
    listed.push_back({{"table", change.base.name.text}, {"effects", change.effects}, {"status", "planned"}});
  if (!layouts.changes.empty()) {
    prelude.preview = [&](const terminal::Screen& screen) {
      return layout_changes_text(screen, layouts.changes);
    };
    prelude.run = [&](engine::PreparedPlan& prepared, Json& json) {
      store_layouts(session, layouts.changes, prepared, json["changes"]);
    };
  }
  run_plan(session, std::move(layouts.prepared), flags.run.options("layout"), flags.run.top,
           std::move(prelude));
}

void run_layout(const LayoutFlags& flags, Session& session) {
  const engine::LayoutRequest request = layout_request(flags, session);
  const ReportFile report{flags.html};
  report.check();
  const std::vector<table::TableSource> sources = flags.analysis.select(session);
  const engine::LayoutAdvice advice = engine::advise_layouts(session.engine(), sources, request);
  session.report_all(advice.failures);
  report.write(advice.tables);
  Json members = {{"tables", Json::array()}};
  for (const layout::Advice& one : advice.tables) members["tables"].push_back(to_json(one));
  if (!session.wants_json()) print_advice(session, advice.tables);
  if (flags.applies)
    return apply_layouts(session, flags,
                         engine::plan_layouts(session.engine(), sources, advice.tables, request),
                         std::move(members));
  if (session.wants_json()) return session.finish_json(std::move(members));
  if (std::ranges::any_of(advice.tables, [](const layout::Advice& one) {
        return one.recommended && !one.recommendation()->spec;
      }))
    session.streams().print("Add --apply to store the layout and rewrite the files.\n");
}

Runner declare_layout(Flags& flags) {
  auto options = std::make_shared<LayoutFlags>();
  options->analysis.declare(
      flags, "db.table, a glob such as 'db.*', or the path of a table's folder. Default: the whole catalog");
  flags.several("--queries", "SOURCE", options->queries,
                "Query logs: a file, folder or glob, athena:WORKGROUP, or - for standard input. Default: the "
                "policy's; repeatable");
  flags.list("--only", "KINDS", options->kinds, "Try only these: sort, zorder, tree, bloom, partition");
  flags.text("--target-file-size", "SIZE", options->target_file_size,
             "The size of the files to forecast and write. Default: the table's");
  flags.text("--html", "FILE", options->html, "Also write a page that draws the files before and after");
  flags.toggle("--apply", options->applies,
               "Store the recommended layout with the table, and rewrite its files");
  flags.toggle("--store-only", options->stores_only,
               "With --apply: leave the rewrite to `fix`, or to workers");
  flags.size("--budget", options->budget_bytes,
             "With --apply: rewrite at most this much; run it again to go on");
  options->run.declare(flags);
  return [options](Session& session) { run_layout(*options, session); };
}

}  // namespace

Command layout_command() {
  return {"layout", "Find the order of rows that makes a table's queries cheapest, and apply it",
          "  icekeel layout db.events --queries athena:primary\n"
          "  icekeel layout db.events --queries spark-events/ --html layout.html\n"
          "  icekeel layout db.events --queries log.sql --apply --budget 100GiB",
          declare_layout};
}

}  // namespace icekeel::cli
