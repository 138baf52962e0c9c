#include <array>
#include <filesystem>

#include "base/text.h"
#include "cli/run_lab.h"
#include "cli/write_report.h"
#include "diagnosis/diagnosis_json.h"
#include "io/local_store.h"
#include "io/location.h"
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

/// Diagnoses the tables, and prints the rest of the command's result.
void present(Session& session, const catalog::Access& access, const std::string& folder, const Json& steps) {
  // A bare word would be looked up among the configured catalogs first.
  const std::string catalog = folder.contains('/') ? folder : "./" + folder;
  const policy::AnalysisOptions options{.now_ms = current_time_ms()};
  const ReportFile report{io::child_of(folder, "report.html")};
  const std::vector<std::string> names = {"demo.*"};
  const engine::Diagnoses found =
      engine::diagnose_tables(session.engine().with_access(access, {.catalog = {"--catalog", catalog}}),
                              table::select_tables(access, names), options, engine::WithPlans::yes);
  session.report_all(found.failures);
  report.write(found, {}, options);
  const std::vector<diagnosis::Diagnosis>& diagnoses = found.tables;
  if (session.wants_json()) {
    Json tables = Json::array();
    for (const diagnosis::Diagnosis& diagnosis : diagnoses) tables.push_back(to_json(diagnosis));
    session.finish_json(
        {{"folder", folder}, {"report", report.path}, {"operations", steps}, {"tables", tables}});
  } else {
    terminal::Page page(session.streams().screen());
    page.line();
    terminal::render_inventory(page, diagnoses, terminal::DiagnosisLayout().top);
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
