#include <algorithm>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"
#include "plan/planners/compact_deletes.h"

namespace icekeel::diagnosis {
namespace {

void find_deleted_rows(const RuleInput& input, Findings& findings) {
  const std::int64_t files = input.compaction.total.much_deleted_inputs;
  if (files == 0) return;
  const policy::Thresholds& limits = input.analysis.thresholds;
  const std::int64_t all = input.diagnosis.inventory.data.files;
  const std::string or_count =
      limits.delete_file_count > 0
          ? fmt::format(", or {} or more apply", counted(limits.delete_file_count, "delete file"))
          : "";
  findings.push_back(
      {"deleted-rows",
       10 * files >= all ? Severity::medium : Severity::low,
       fmt::format("In {} of {}, at least {} of the rows are deleted{}.", format_count(files),
                   counted(all, "data file"), format_percent(limits.delete_ratio), or_count),
       "Queries read those rows only to drop them. Compaction rewrites the files without them.",
       {{"much_deleted_files", files}, {"data_files", all}, {"delete_ratio_threshold", limits.delete_ratio}},
       plan_command(input, "compact")});
}

void find_delete_files(const RuleInput& input, const plan::DeleteCompaction& merge, Findings& findings) {
  const DeletesSection& deletes = input.diagnosis.deletes;
  const std::int64_t live = deletes.all.position.files + deletes.all.vectors.files -
                            deletes.dangling.position.files - deletes.dangling.vectors.files;
  const std::int64_t removable =
      std::min(live, std::max(merge.total.position.files, input.compaction.total.deletes_removed));
  if (merge.total.position.files == 0 && removable < input.analysis.thresholds.min_input_files) return;
  findings.push_back(
      {"position-deletes",
       grade(removable, 20, 1000),
       fmt::format("Queries merge {} into {}.",
                   counted(live, deletes.all.position.files > 0 ? "position delete file" : "deletion vector"),
                   counted(input.diagnosis.inventory.data.files, "data file")),
       fmt::format("Merge-on-read writes add these delete files. Compaction can merge or apply {} of them.",
                   format_count(removable)),
       {{"position_delete_files", deletes.all.position.files},
        {"deletion_vectors", deletes.all.vectors.files},
        {"files_per_data_file", or_null(deletes.files_per_data_file)},
        {"removable", removable}},
       plan_command(input, "compact,compact-deletes")});
}

void find_equality_deletes(const RuleInput& input, const plan::DeleteCompaction& merge, Findings& findings) {
  const table::Tally& equality = merge.total.equality;
  if (equality.files == 0) return;
  findings.push_back(
      {"equality-deletes",
       grade(equality.files, 0, 100),
       fmt::format("{} with {} have piled up.", counted(equality.files, "equality delete file"),
                   counted(equality.records, "key")),
       "Every query loads the equality deletes into memory and checks each older row against them. Upserts, "
       "as from Flink or CDC, add more with each commit, so compact on a schedule.",
       {{"equality_delete_files", equality.files}, {"records", equality.records}, {"bytes", equality.bytes}},
       plan_command(input, "compact,compact-deletes")});
}

void find_dangling(const RuleInput& input, const plan::DeleteCompaction& merge, Findings& findings) {
  const analysis::DeleteTallies& dangling = merge.total.dangling;
  if (dangling.files() == 0) return;
  findings.push_back({"dangling-deletes",
                      dangling.files() >= 100 ? Severity::medium : Severity::low,
                      fmt::format("The snapshot keeps {} that can apply to no live data file.",
                                  counted(dangling.files(), "delete file")),
                      "The data files were rewritten or removed, and their delete files were left behind. "
                      "Dangling deletes slow planning and use storage. Dropping them changes no row.",
                      {{"position_delete_files", dangling.position.files},
                       {"deletion_vectors", dangling.vectors.files},
                       {"equality_delete_files", dangling.equality.files},
                       {"bytes", dangling.bytes()}},
                      plan_command(input, "compact-deletes")});
}

}  // namespace

void find_delete_pressure(const RuleInput& input, Findings& findings) {
  const plan::DeleteCompaction merge = plan::plan_delete_compaction(input.analysis);
  find_equality_deletes(input, merge, findings);
  find_deleted_rows(input, findings);
  find_delete_files(input, merge, findings);
  find_dangling(input, merge, findings);
}

}  // namespace icekeel::diagnosis
