#include <algorithm>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {
namespace {

Json compaction_evidence(const RuleInput& input) {
  const plan::Compaction& compaction = input.compaction;
  return {{"data_files", input.diagnosis.inventory.data.files},
          {"partitions_to_compact", compaction.partitions.size()},
          {"data_files_removed", compaction.total.inputs.files},
          {"data_files_added", compaction.total.outputs},
          {"bytes_read", compaction.bytes_read},
          {"target_file_bytes", input.analysis.thresholds.target_file_bytes}};
}

std::string forecast(const plan::Compaction& compaction) {
  return fmt::format("Compacting {} turns {} into {}, and reads {}.",
                     counted(std::ssize(compaction.partitions), "partition"),
                     counted(compaction.total.inputs.files, "file"), format_count(compaction.total.outputs),
                     format_bytes(compaction.bytes_read));
}

Finding small_files(const RuleInput& input) {
  const std::int64_t small = input.compaction.total.small_inputs;
  const std::int64_t all = input.diagnosis.inventory.data.files;
  const std::int64_t too_small = input.analysis.thresholds.too_small_bytes();
  Finding finding{.id = "small-files",
                  // Small files slow a table only if they are both many and a large share of all files.
                  .severity = std::min(grade(small, 20, 100), grade(100 * small / all, 10, 50)),
                  .summary = fmt::format("{} of {} are under {} and can be merged.", format_count(small),
                                         counted(all, "data file"), format_bytes(too_small)),
                  .advice = "Every query must plan and open each small file. " + forecast(input.compaction),
                  .evidence = compaction_evidence(input),
                  .command = plan_command(input, "compact")};
  finding.evidence["small_files"] = small;
  finding.evidence["small_below_bytes"] = too_small;

  // A writer that keeps adding small files gets its own finding, `trickle-ingest`.
  const std::vector<analysis::WriterProfile>& writers = input.diagnosis.commits.writers;
  if (!writers.empty() && writers.front().cause && !writers.front().trickles) {
    const analysis::WriterProfile& culprit = writers.front();
    finding.advice += fmt::format(" {} of them came from {}. {}", format_count(culprit.small_files),
                                  describe(culprit.writer), explain_small_files(input, culprit));
    finding.evidence["writer"] = describe(culprit.writer);
  }
  return finding;
}

}  // namespace

void find_badly_sized_files(const RuleInput& input, Findings& findings) {
  const policy::Thresholds& limits = input.analysis.thresholds;
  std::int64_t small = 0;
  std::int64_t undersized = 0;
  // Only where files become fewer: a small file that is rewritten for its deletes stays small.
  for (const plan::PartitionCompaction& partition : input.compaction.partitions) {
    if (partition.outputs >= partition.inputs.files) continue;
    small += partition.small_inputs;
    undersized += partition.undersized_inputs;
  }
  if (small > 0) {
    findings.push_back(small_files(input));
  } else if (undersized > 0) {
    findings.push_back({"undersized-files", Severity::low,
                        fmt::format("{} well below the target of {} can be merged.",
                                    counted(undersized, "data file"), format_bytes(limits.target_file_bytes)),
                        "None is small enough to hurt much. " + forecast(input.compaction),
                        compaction_evidence(input), plan_command(input, "compact")});
  }
  if (const std::int64_t oversized = input.compaction.total.oversized_inputs; oversized > 0) {
    findings.push_back(
        {"oversized-files", Severity::low,
         fmt::format("The table has {} over {}, against a target of {}.", counted(oversized, "data file"),
                     format_bytes(limits.max_file_bytes()), format_bytes(limits.target_file_bytes)),
         "Changing one row of such a file rewrites the whole file, and its column bounds are too wide for "
         "pruning. Compaction splits these files.",
         compaction_evidence(input), plan_command(input, "compact")});
    findings.back().evidence["oversized_files"] = oversized;
  }
}

}  // namespace icekeel::diagnosis
