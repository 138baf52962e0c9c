#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>

#include "base/text.h"
#include "cli/run_lab.h"
#include "cli/write_report.h"
#include "diagnosis/diagnosis_json.h"
#include "engine/layout.h"
#include "io/local_store.h"
#include "io/location.h"
#include "lab/demo_queries.h"
#include "layout/wording.h"
#include "table/select.h"
#include "terminal/diagnosis_text.h"

namespace icekeel::cli {
namespace {

/// The file that marks a folder as the demo's. It is empty until the tables are complete.
constexpr std::string_view marker_name = ".icekeel-demo";

struct DemoFlags {
  std::string folder = "icekeel-demo";
  std::string scale;
};

/// What the marker says; nothing if the folder is new or empty. Throws for a folder that is someone else's.
std::optional<std::string> read_marker(const io::Store& store, const std::string& folder) {
  const std::string marker = io::child_of(folder, marker_name);
  const auto found = store.stat(folder);
  if (!found) return std::nullopt;
  if (found->is_folder && store.stat(marker)) return store.read(marker, kib);
  if (found->is_folder && store.list(folder).empty()) return std::nullopt;
  throw Error(ErrorKind::usage, "it is not the demo's, and is not an empty folder",
              "Name a new or empty folder: icekeel demo DIR");
}

void print_next_steps(terminal::Page& page, const std::string& folder, const std::string& report) {
  page.heading("The report");
  page.line({"Open ", {report, terminal::Tone::accent}, " in a browser. It works offline."}, 2);
  page.heading("What to try next");
  constexpr std::array<std::pair<const char*, const char*>, 6> suggestions = {{
      {"doctor demo.clickstream_micro", "the whole diagnosis of the worst table"},
      {"fix demo.clickstream_micro", "repair it: see the plan, say yes, and compare the result"},
      {"plan demo.clickstream_micro --for spark", "or get the plan as statements for Spark"},
      {"inspect demo.clickstream_micro snapshots", "how it got that way"},
      {"scan demo.clickstream_micro --where \"country = 'NZ'\" --limit 5",
       "its rows, with the deletes applied"},
      {"sql \"SELECT device, count(*) FROM demo.web_events_large GROUP BY 1\"", "SQL, with no cluster"},
  }};
  for (const auto& [command, purpose] : suggestions) {
    page.line({{fmt::format("# {}", purpose), terminal::Tone::faint}}, 2);
    page.line({{fmt::format("icekeel -c {} {}", shell_quote(folder), command), terminal::Tone::accent}}, 2);
  }
}

/// The advice on one table's layout, from a log that the demo writes.
struct DemoLayout {
  std::string queries;
  std::string report;
  std::string file_size;
  engine::LayoutAdvice advice;
};

DemoLayout advise_on_demo(const engine::Engine& engine, const std::string& folder,
                          const engine::Diagnoses& found) {
  const std::vector<std::string> names = {"demo.web_events_large"};
  const auto events = std::ranges::find_if(
      found.tables, [&](const diagnosis::Diagnosis& one) { return one.name.text == names[0]; });
  if (events == found.tables.end()) return {};
  // A day is far less than a usual file, so the demo scales the files down too.
  const auto day_bytes = static_cast<std::uint64_t>(events->inventory.data.bytes /
                                                    std::max<std::int64_t>(events->inventory.partitions, 1));
  DemoLayout demo{io::child_of(folder, "queries.sql"), io::child_of(folder, "layout.html"),
                  fmt::format("{}KiB", std::max<std::uint64_t>(std::bit_floor(day_bytes / 16 / kib), 16))};
  const auto store = io::make_local_store();
  const std::string path = std::filesystem::absolute(demo.queries).string();
  in_file("query log", demo.queries, [&] { store->put_if_absent(path, lab::demo_queries()); });
  demo.advice = engine::advise_layouts(
      engine, table::select_tables(engine.access(), names),
      {{.threshold_overrides = {{"target-file-size", demo.file_size}}, .query_sources = {demo.queries}}});
  ReportFile{demo.report}.write(demo.advice.tables);
  return demo;
}

void print_demo_layout(terminal::Page& page, const DemoLayout& demo, const std::string& catalog) {
  for (const layout::Advice& advice : demo.advice.tables) {
    page.heading("Cheaper queries", {advice.table.text, terminal::Tone::faint});
    const layout::Candidate* best = advice.recommendation();
    page.paragraph(
        best == nullptr
            ? describe_verdict(advice)
            : fmt::format("The queries of the demo's log open {} of this table. With {}, they would open {}.",
                          layout::format_share(advice.current->share_read), best->description,
                          layout::format_share(best->forecast.share_read)));
    page.line({"The files, before and after, are drawn in ", {demo.report, terminal::Tone::accent}}, 2);
    page.line(
        {{fmt::format("icekeel -c {} layout {} --queries {} --target-file-size {}", shell_quote(catalog),
                      advice.table.text, shell_quote(demo.queries), demo.file_size),
          terminal::Tone::accent}},
        2);
  }
}

/// Diagnoses the tables, and prints the rest of the command's result.
void present(Session& session, const catalog::Access& access, const std::string& folder, const Json& steps) {
  // A bare word would be looked up among the configured catalogs first.
  const std::string catalog = folder.contains('/') ? folder : "./" + folder;
  const policy::AnalysisOptions options{.now_ms = current_time_ms()};
  const ReportFile report{io::child_of(folder, "report.html")};
  const std::vector<std::string> names = {"demo.*"};
  const engine::Engine engine = session.engine().with_access(access, {.catalog = {"--catalog", catalog}});
  const engine::Diagnoses found =
      engine::diagnose_tables(engine, table::select_tables(access, names), options, engine::WithPlans::yes);
  session.report_all(found.failures);
  report.write(engine, found, nullptr, options);
  const DemoLayout laid_out = advise_on_demo(engine, folder, found);
  session.report_all(laid_out.advice.failures);
  const std::vector<diagnosis::Diagnosis>& diagnoses = found.tables;
  if (session.wants_json()) {
    Json tables = Json::array();
    for (const diagnosis::Diagnosis& diagnosis : diagnoses) tables.push_back(to_json(diagnosis));
    session.finish_json({{"folder", folder},
                         {"report", report.path},
                         {"queries", laid_out.queries},
                         {"layout_report", laid_out.report},
                         {"operations", steps},
                         {"tables", tables}});
  } else {
    terminal::Page page(session.streams().screen());
    page.line();
    terminal::render_inventory(page, diagnoses, terminal::DiagnosisLayout().top);
    print_demo_layout(page, laid_out, catalog);
    print_next_steps(page, catalog, report.path);
    session.streams().print(page.take());
  }
}

void run_demo(const DemoFlags& options, Session& session) {
  const std::string& folder = options.folder;
  if (folder.empty() || folder.contains('?') || !io::scheme_of(folder).empty())
    throw Error(ErrorKind::usage, fmt::format("'{}' cannot be the demo's folder", folder),
                "Name a local folder with no '?' in it.");
  const double scale = parse_scale(options.scale);
  const auto store = io::make_local_store();
  const std::string path = std::filesystem::absolute(folder).lexically_normal().string();
  const std::string marker = io::child_of(path, marker_name);
  const auto state = in_file("folder", folder, [&] { return read_marker(*store, path); });
  // No option and no configuration may lead it to another catalog.
  const catalog::Access access{.catalog = "sqlite:///" + io::child_of(path, "catalog.db"),
                               .events = session.access().events,
                               .is_dry_run = session.is_dry_run()};
  const auto mark = [&](std::string_view text) {
    if (!session.is_dry_run()) in_file("folder", folder, [&] { store->put(marker, text); });
  };

  Json steps = Json::array();

  if (state.value_or("").empty() || catalog::missing_catalog_database(access)) {
    const lab::LabSpec spec =
        lab::parse_lab_spec(lab::demo_spec(), {.default_namespace = "demo", .scale = scale});
    mark("");
    // Only a run that was cut short leaves tables to replace.
    run_spec(session, spec, access, /*replaces=*/true, steps);
    if (!session.has_failures()) mark(fmt::format("--scale {}\n", scale));
  } else if (!session.wants_json()) {
    session.streams().print(
        fmt::format("The tables in {} are kept as they are. They were made with {}; for new ones, "
                    "delete that folder or name another.\n",
                    printable(folder), printable(trim(*state))));
  }
  if (!session.has_failures() && !session.is_dry_run()) return present(session, access, folder, steps);
  if (session.wants_json()) session.finish_json({{"folder", folder}, {"operations", steps}});
}

Runner declare_demo(Flags& flags) {
  auto options = std::make_shared<DemoFlags>();
  flags.argument("DIR", options->folder, /*required=*/false, "A new or empty folder. Default: icekeel-demo");
  flags.text("--scale", "X", options->scale, "Multiply every number of rows by this; 1 makes about 270 MiB");
  return [options](Session& session) { run_demo(*options, session); };
}

}  // namespace

Command demo_command() {
  return {"demo", "Make three sample tables, diagnose them and write the report",
          "  icekeel demo\n"
          "  icekeel demo ./tour --scale 0.1",
          declare_demo};
}

}  // namespace icekeel::cli
