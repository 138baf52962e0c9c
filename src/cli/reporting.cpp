#include "cli/reporting.h"

#include <algorithm>

#include "cli/surveying.h"
#include "health/playbook.h"
#include "health/shared_folders.h"
#include "io/draft_file.h"
#include "report/report.h"

namespace icekeel {
namespace {

struct Examined {
  Diagnosis diagnosis;
  Plan plan;
  TableHome home;
};

/// What `plan` gives for the table, which has no `--at`.
Plan playbook_of(const Survey& survey) {
  if (survey.is_current()) return make_playbook(survey, {});
  return {.notes = {{survey.table.name,
                     "Nothing is planned: this snapshot is not the head of main, and a repair acts on the "
                     "table as it is now."}}};
}

}  // namespace

Checkup check_up(Session& session, std::span<const TableSource> sources, const CheckupOptions& options) {
  const bool wants_report = !options.html_path.empty();
  const auto start_report = [&] { return DraftFile(options.html_path, "the report"); };
  // Tried now, so that a long survey is not wasted; and dropped, so that an interrupted one leaves nothing.
  if (wants_report) start_report();

  std::vector<FailedTable> failures;
  auto tables = survey_each(
      session, sources, options.survey,
      [&](const Survey& survey) {
        return Examined{diagnose(survey, options.invocation), wants_report ? playbook_of(survey) : Plan(),
                        home_of(survey.table)};
      },
      [&](const Failure& failure) { failures.push_back({*failure.table, failure.error}); });
  std::ranges::stable_sort(tables, is_worse, &Examined::diagnosis);

  Checkup checkup;
  std::vector<Plan> plans;
  std::vector<TableHome> homes;
  for (auto& [diagnosis, plan, home] : tables) {
    if (options.baseline) checkup.changes.push_back(compare_with(*options.baseline, diagnosis));
    checkup.diagnoses.push_back(std::move(diagnosis));
    plans.push_back(std::move(plan));
    homes.push_back(std::move(home));
  }
  if (!wants_report) return checkup;

  spare_shared_folders(plans, sources, homes, session.access(), session.resources().workers);
  DraftFile file = start_report();
  file.append(render_report({.diagnoses = checkup.diagnoses,
                             .plans = plans,
                             .changes = checkup.changes,
                             .failures = failures,
                             .ref = options.survey.ref,
                             .now_ms = options.survey.now_ms,
                             .rows = options.html_rows}));
  file.close();
  return checkup;
}

}  // namespace icekeel
