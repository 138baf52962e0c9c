#include "plan/planners/idle_reasons.h"

#include <algorithm>

#include "plan/planners/compact_deletes.h"
#include "policy/compact_settings.h"

namespace icekeel::plan {
namespace {

/// The planner finds work when no partition is filtered out, so the cause is `--settled-for`, or else a
/// budget, which has its own note.
IdleReason unsettled(std::string_view subject, std::optional<std::int64_t> settled_for_ms) {
  if (settled_for_ms.value_or(0) == 0) return {};
  return {fmt::format("No {} is rewritten: the partitions that need it were written to in the last {}. Pass "
                      "--settled-for 0s to include them.",
                      subject, format_duration(*settled_for_ms)),
          true};
}

/// The largest number of small files in one partition, where merging them would leave fewer.
std::int64_t max_mergeable_files(const analysis::TableAnalysis& analysis) {
  std::vector<table::Tally> small(analysis.stats.partitions.size());
  for (std::size_t i = 0; i < analysis.stats.data_files.size(); ++i) {
    const analysis::DataFileStats& file = analysis.stats.data_files[i];
    if (file.bytes < analysis.thresholds.min_file_bytes() &&
        (analysis.within_where.empty() || analysis.within_where[i]))
      small[file.partition] += file.tally();
  }
  std::int64_t most = 0;
  for (const table::Tally& files : small) {
    if (expected_output_files(files.bytes, analysis.thresholds.target_file_bytes) < files.files)
      most = std::max(most, files.files);
  }
  return most;
}

IdleReason idle_compaction(const analysis::TableAnalysis& analysis,
                           std::optional<std::int64_t> settled_for_ms) {
  const policy::Thresholds& limits = analysis.thresholds;
  if (analysis.stats.data_files.empty()) return {"No data file is rewritten: the table has none."};
  if (!plan_compaction(analysis).partitions.empty()) return unsettled("data file", settled_for_ms);
  if (!analysis.within_where.empty() && !std::ranges::contains(analysis.within_where, true))
    return {"No data file is rewritten: none can hold a row that matches. Widen --where, or leave it out."};
  if (analysis.compact.rewrites_all) {
    return {
        "No data file is rewritten: the table is upserted, and its files are under a partition spec that can "
        "no longer be written. `icekeel alter --rewrite` moves them."};
  }
  if (const std::int64_t most = max_mergeable_files(analysis); most > 0 && most < limits.min_input_files) {
    return {fmt::format("No data file is rewritten: a merge needs {} small files in one partition, and the "
                        "most is {}. Pass --threshold min-input-files={} to merge them.",
                        format_count(limits.min_input_files), format_count(most), most),
            true};
  }
  const bool could_sort =
      analysis.compact.is_default_sort && (std::ranges::contains(analysis.overlapping, true) ||
                                           std::ranges::contains(analysis.in_other_order, true));
  return {fmt::format(
      "No data file is rewritten: at a target of {}, none is too large and merging would leave no "
      "fewer; and none has {} of its rows deleted. {}",
      format_bytes(limits.target_file_bytes), format_percent(limits.delete_ratio),
      could_sort ? fmt::format("`compact --strategy {}` rewrites the files that are out of order.",
                               to_string(analysis.compact.strategy))
                 : "`compact --rewrite-all` rewrites them anyway.")};
}

IdleReason idle_delete_compaction(const analysis::TableAnalysis& analysis,
                                  std::optional<std::int64_t> settled_for_ms) {
  const analysis::DeleteTallies& deletes = analysis.stats.deletes;
  if (deletes.files() == 0) return {"No delete file is rewritten: the table has none."};
  if (!plan_delete_compaction(analysis).partitions.empty()) return unsettled("delete file", settled_for_ms);
  if (deletes.files() == deletes.vectors.files) {
    return {
        "No delete file is rewritten: all are deletion vectors, one per data file. `compact "
        "--delete-file-threshold 1` applies them."};
  }
  return {
      fmt::format("No delete file is rewritten: no partition has {} of one kind that would become fewer. "
                  "`compact-deletes --rewrite-all` rewrites them anyway.",
                  format_count(analysis.thresholds.min_input_files))};
}

IdleReason idle_manifest_compaction(const analysis::TableAnalysis& analysis) {
  if (analysis.stats.manifests.empty()) return {"No manifest is rewritten: the table has none."};
  return {
      fmt::format("No manifest is rewritten: the table has {}, and a rewrite would gain too little. "
                  "`compact-manifests --rewrite-all` rewrites them anyway.",
                  counted(std::ssize(analysis.stats.manifests), "manifest"))};
}

}  // namespace

IdleReason explain_idle(const analysis::TableAnalysis& analysis, policy::Action action,
                        std::optional<std::int64_t> settled_for_ms) {
  if (!rewrite_refusal(analysis).empty()) return {};
  if (action == policy::Action::compact) return idle_compaction(analysis, settled_for_ms);
  return action == policy::Action::compact_deletes ? idle_delete_compaction(analysis, settled_for_ms)
                                                   : idle_manifest_compaction(analysis);
}

}  // namespace icekeel::plan
