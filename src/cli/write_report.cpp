#include "cli/write_report.h"

#include "io/draft_file.h"
#include "report/layout_page.h"
#include "report/report.h"

namespace icekeel::cli {

void ReportFile::check() const {
  // The draft is dropped again, so that a run that is interrupted leaves nothing.
  if (!path.empty()) io::DraftFile(path, "the report");
}

void ReportFile::write(const engine::Engine& engine, const engine::Diagnoses& diagnoses,
                       const diagnosis::BaselineComparison* baseline,
                       const policy::AnalysisOptions& options) const {
  if (path.empty()) return;
  io::DraftFile file(path, "the report");
  file.append(report::render_report(
      {.diagnoses = diagnoses.tables,
       .plans = diagnoses.plans,
       .baseline = baseline,
       .failures = diagnoses.failures,
       .ref = options.ref,
       .now_ms = options.now_ms,
       .rows = rows,
       .invocation = engine::with_absolute_paths(engine::invocation_with(engine, options))}));
  file.close();
}

void ReportFile::write(std::span<const layout::Advice> advice) const {
  if (path.empty()) return;
  io::DraftFile file(path, "the report");
  file.append(report::render_layout_page(advice));
  file.close();
}

}  // namespace icekeel::cli
