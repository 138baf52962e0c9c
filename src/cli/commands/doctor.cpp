#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "cli/command.h"
#include "cli/reporting.h"
#include "cli/surveying.h"
#include "health/diagnosis_json.h"
#include "io/local_store.h"
#include "terminal/diagnosis_text.h"

namespace icekeel {
namespace {

struct DoctorFlags {
  SurveyFlags survey;
  std::optional<std::int64_t> top;
  std::string fail_on;
  std::string baseline;
  std::string html;
};

std::optional<Severity> failing_severity(const std::string& text) {
  const auto severity = parse_severity(lowercase(text));
  if (text.empty() || severity) return severity;
  throw Error(ErrorKind::usage, fmt::format("--fail-on: '{}' is not a severity", text),
              "Choose from: high, medium, low.");
}

std::optional<Baseline> read_baseline(const std::string& path) {
  if (path.empty()) return std::nullopt;
  return in_file("--baseline", path, [&] { return parse_baseline(make_local_store()->read(path, gib)); });
}

/// `changes` is empty without a baseline, and otherwise has an element for each diagnosis.
void print_json(Session& session, std::span<const Diagnosis> diagnoses, std::span<const Changes> changes,
                std::optional<std::int64_t> top) {
  session.begin_json_list(Json::object(), "tables");
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    Json table = top ? to_json(diagnoses[i], *top) : to_json(diagnoses[i]);
    if (!changes.empty()) table["changes"] = to_json(changes[i]);
    session.add_json_item(table);
  }
  session.finish_json(Json::object());
}

void print_text(Session& session, std::span<const Diagnosis> diagnoses, std::span<const Changes> changes,
                bool in_full, std::size_t top) {
  Page page(session.streams().screen());
  if (diagnoses.empty()) {
    if (!session.has_failures()) page.line({"No tables."});
  } else if (in_full) {
    render_diagnosis(page, diagnoses.front(), {.top = top, .now_ms = session.now_ms()});
  } else {
    render_inventory(page, diagnoses, top);
  }
  for (const auto& [diagnosis, change] : std::views::zip(diagnoses, changes))
    render_changes(page, diagnosis, change);
  session.streams().print(page.take());
}

bool fails_gate(std::span<const Diagnosis> diagnoses, std::span<const Changes> changes, Severity least) {
  for (std::size_t i = 0; i < diagnoses.size(); ++i) {
    for (const Finding& finding : diagnoses[i].findings) {
      const bool is_new = changes.empty() || std::ranges::contains(changes[i].new_findings, finding.id);
      if (is_new && finding.severity >= least) return true;
    }
  }
  return false;
}

ExitStatus run_doctor(const DoctorFlags& flags, Session& session) {
  const auto gate = failing_severity(flags.fail_on);
  const CheckupOptions options{.survey = flags.survey.options(session),
                               .invocation = flags.survey.invocation(session),
                               .baseline = read_baseline(flags.baseline),
                               .html_path = flags.html,
                               .html_rows = flags.top};
  const auto sources = select_tables(session.access(), flags.survey.tables, flags.survey.excluded);
  const auto [diagnoses, changes] = check_up(session, sources, options);

  if (session.wants_json()) {
    print_json(session, diagnoses, changes, flags.top);
  } else {
    print_text(session, diagnoses, changes, /*in_full=*/sources.size() == 1,
               flags.top.value_or(DiagnosisLayout().top));
    if (!flags.html.empty())
      session.streams().print(fmt::format("\nThe report is in {}\n", printable(flags.html)));
  }
  if (session.has_failures()) return ExitStatus::failed;
  return gate && fails_gate(diagnoses, changes, *gate) ? ExitStatus::problem_found : ExitStatus::done;
}

Runner declare_doctor(Flags& flags) {
  auto doctor = std::make_shared<DoctorFlags>();
  doctor->survey.declare(flags);
  flags.text("--at", "REF", doctor->survey.at,
             "Examine this snapshot id, branch, tag or instant instead of main");
  flags.text("--html", "FILE", doctor->html, "Also write the report as one page that works offline");
  flags.count("--top", 0, doctor->top,
              "Rows of each list. Default: 10; all with --json; up to 2,000 with --html");
  flags.text("--fail-on", "SEVERITY", doctor->fail_on,
             "Exit with 3 if any finding is this severe or worse: high, medium or low");
  flags.text("--baseline", "FILE", doctor->baseline,
             "The --json of an earlier run: show what changed, and fail only on new findings");
  return [doctor](Session& session) { return run_doctor(*doctor, session); };
}

}  // namespace

Command doctor_command() {
  return {"doctor", "Say what is wrong with tables, why, and what to run",
          "  icekeel doctor ./warehouse/db/events\n"
          "  icekeel doctor -c prod 'sales.*' --exclude '*_tmp'\n"
          "  icekeel doctor db.events --at 2026-01-31T12:00Z --top 50\n"
          "  icekeel doctor -c prod --html report.html\n"
          "  icekeel doctor --fail-on high --json > health.json",
          declare_doctor};
}

}  // namespace icekeel
