#include <algorithm>
#include <ranges>

#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags/analysis_flags.h"
#include "cli/write_report.h"
#include "diagnosis/diagnosis_json.h"
#include "io/local_store.h"
#include "terminal/access_text.h"
#include "terminal/diagnosis_text.h"

namespace icekeel::cli {
namespace {

struct DoctorFlags {
  AnalysisFlags analysis;
  std::optional<std::int64_t> top;
  std::string fail_on;
  std::string baseline;
  std::string html;
  bool checks_access = false;
};

std::optional<diagnosis::Severity> failing_severity(const std::string& text) {
  const auto severity = diagnosis::parse_severity(lowercase(text));
  if (text.empty() || severity) return severity;
  throw Error(ErrorKind::usage, fmt::format("--fail-on: '{}' is not a severity", text),
              "Choose from: high, medium, low.");
}

std::optional<diagnosis::Baseline> read_baseline(const std::string& path) {
  if (path.empty()) return std::nullopt;
  return in_file("--baseline", path,
                 [&] { return diagnosis::parse_baseline(io::make_local_store()->read(path, gib)); });
}

/// In these three, `baseline` may be null.
void print_json(Session& session, std::span<const diagnosis::Diagnosis> diagnoses,
                const diagnosis::BaselineComparison* baseline, std::optional<std::int64_t> top) {
  session.begin_json_list(Json::object(), "tables");
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    Json table = top ? to_json(diagnoses[i], *top) : to_json(diagnoses[i]);
    if (baseline != nullptr) table["changes"] = to_json(baseline->changes[i]);
    session.add_json_item(table);
  }
  session.finish_json(baseline == nullptr ? Json::object() : Json{{"baseline", to_json(*baseline)}});
}

void print_text(Session& session, std::span<const diagnosis::Diagnosis> diagnoses,
                const diagnosis::BaselineComparison* baseline, bool in_full, std::size_t top) {
  terminal::Page page(session.streams().screen());
  if (diagnoses.empty()) {
    if (!session.has_failures()) page.line({"No tables."});
  } else if (in_full) {
    terminal::render_diagnosis(page, diagnoses.front(), {.top = top, .now_ms = session.now_ms()});
  } else {
    terminal::render_inventory(page, diagnoses, top);
  }
  if (baseline != nullptr) terminal::render_baseline(page, diagnoses, *baseline, top);
  session.streams().print(page.take());
}

bool fails_gate(std::span<const diagnosis::Diagnosis> diagnoses,
                const diagnosis::BaselineComparison* baseline, diagnosis::Severity least) {
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    for (const diagnosis::Finding& finding : diagnoses[i].findings) {
      const bool is_new =
          baseline == nullptr || std::ranges::contains(baseline->changes[i].new_findings, finding.id);
      if (is_new && finding.severity >= least) return true;
    }
  }
  return false;
}

void run_access_check(const DoctorFlags& flags, Session& session) {
  if (!(flags.fail_on + flags.baseline + flags.html + flags.analysis.at + flags.analysis.branch).empty()) {
    throw Error(
        ErrorKind::usage,
        "--access makes no diagnosis, so it takes none of --at, --branch, --baseline, --fail-on and --html",
        "Run `icekeel doctor` twice: with --access, and with those.");
  }
  const auto sources = flags.analysis.select(session);
  session.defer_interrupts();
  terminal::Page page(session.streams().screen());
  Json tables = Json::array();
  for (const verify::TableAccess& access : engine::check_access(session.engine(), sources)) {
    if (access.has_failure()) session.raise_status(ExitStatus::problem_found);
    session.wants_json() ? tables.push_back(to_json(access)) : terminal::render_access(page, access);
  }
  if (sources.empty()) page.line({"No tables."});
  session.wants_json() ? session.finish_json({{"tables", std::move(tables)}})
                       : session.streams().print(page.take());
}

void run_doctor(const DoctorFlags& flags, Session& session) {
  if (flags.checks_access) return run_access_check(flags, session);
  const auto gate = failing_severity(flags.fail_on);
  const policy::AnalysisOptions options = flags.analysis.options(session.now_ms());
  const std::optional<diagnosis::Baseline> baseline = read_baseline(flags.baseline);
  const auto sources = flags.analysis.select(session);
  const ReportFile report{flags.html, flags.top};
  report.check();
  const engine::Diagnoses found =
      engine::diagnose_tables(session.engine(), sources, options,
                              flags.html.empty() ? engine::WithPlans::no : engine::WithPlans::yes);
  session.report_all(found.failures);
  const std::vector<diagnosis::Diagnosis>& diagnoses = found.tables;
  const auto is_selected = [&, &chosen = flags.analysis](const std::string& name) {
    return (chosen.tables.empty() || table::is_named_by(name, chosen.tables)) &&
           !table::is_named_by(name, chosen.excluded);
  };
  const auto comparison = baseline.transform([&](const diagnosis::Baseline& before) {
    return diagnosis::compare_with(before, diagnoses, found.failures, is_selected);
  });
  const diagnosis::BaselineComparison* changes = comparison ? &*comparison : nullptr;
  report.write(session.engine(), found, changes, options);
  if (session.wants_json()) {
    print_json(session, diagnoses, changes, flags.top);
  } else {
    print_text(session, diagnoses, changes, /*in_full=*/sources.size() == 1,
               flags.top.value_or(terminal::DiagnosisLayout().top));
    if (!flags.html.empty())
      session.streams().print(fmt::format("\nThe report is in {}\n", printable(flags.html)));
  }
  if (gate && fails_gate(diagnoses, changes, *gate)) session.raise_status(ExitStatus::problem_found);
}

Runner declare_doctor(Flags& flags) {
  auto doctor = std::make_shared<DoctorFlags>();
  doctor->analysis.declare(flags);
  flags.text("--at", "REF", doctor->analysis.at,
             "Examine this snapshot id, branch, tag or instant instead of main");
  doctor->analysis.declare_branch(flags);
  flags.toggle(
      "--access", doctor->checks_access,
      "Instead, try each thing that a repair needs, without changing a table. Exit with 3 if any fails");
  flags.text("--html", "FILE", doctor->html, "Also write the report as one page that works offline");
  flags.count("--top", 0, doctor->top,
              "Rows to show in each list. Default: 10; all with --json; up to 2,000 with --html");
  flags.text("--fail-on", "SEVERITY", doctor->fail_on,
             "Exit with 3 if any finding is this severe or worse: high, medium or low");
  flags.text("--baseline", "FILE", doctor->baseline,
             "The --json of an earlier run: show what changed, and fail only on new findings");
  return [doctor](Session& session) { run_doctor(*doctor, session); };
}

}  // namespace

Command doctor_command() {
  return {"doctor", "Say what is wrong with tables, why, and what to run",
          "  icekeel doctor ./warehouse/db/events\n"
          "  icekeel doctor -c prod 'sales.*' --exclude '*_tmp'\n"
          "  icekeel doctor db.events --at 2026-01-31T12:00Z --top 50\n"
          "  icekeel doctor -c prod --html report.html\n"
          "  icekeel doctor db.events --access\n"
          "  icekeel doctor --fail-on high --json > health.json",
          declare_doctor};
}

}  // namespace icekeel::cli
