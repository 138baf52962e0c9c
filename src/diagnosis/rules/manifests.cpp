#include "base/json/json.h"
#include "diagnosis/rules/rules.h"
#include "plan/planners/compact_manifests.h"

namespace icekeel::diagnosis {

void find_bad_manifests(const RuleInput& input, Findings& findings) {
  const plan::ManifestCompaction plan = plan::plan_manifest_compaction(input.analysis);
  if (plan.inputs == 0) return;
  const ManifestsSection& manifests = input.diagnosis.manifests;
  const policy::Thresholds& limits = input.analysis.thresholds;
  Finding finding{.evidence = {{"manifests", plan.inputs},
                               {"manifests_after", plan.outputs},
                               {"mean_bytes", or_null(manifests.mean_bytes)},
                               {"target_bytes", limits.target_manifest_bytes},
                               {"manifests_per_partition", or_null(manifests.manifests_per_partition)}},
                  .command = plan_command(input, "compact-manifests")};
  if (plan.too_many) {
    finding.id = "small-manifests";
    finding.severity = grade(plan.inputs - plan.outputs, 100, 1000);
    finding.summary = fmt::format("{} of about {} hold what {} could.", counted(plan.inputs, "manifest"),
                                  format_bytes(*manifests.mean_bytes), format_count(plan.outputs));
    finding.advice =
        "Planning a query costs a request for each manifest. A writer that uses fast appends, as streaming "
        "jobs and PyIceberg do, adds a manifest with every commit and never merges them.";
  } else {
    finding.id = "scattered-manifests";
    finding.summary = fmt::format("The files of a partition are spread over {:.0f} manifests, on average.",
                                  *manifests.manifests_per_partition);
    finding.advice =
        "A query for one partition must read all of those manifests. Rewriting the manifests clusters them "
        "by partition.";
  }
  findings.push_back(std::move(finding));
}

}  // namespace icekeel::diagnosis
