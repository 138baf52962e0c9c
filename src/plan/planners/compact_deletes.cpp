#include "plan/planners/compact_deletes.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::plan {
namespace {

/// The delete files of one partition that could be rewritten.
struct Candidates {
  analysis::DeleteTallies dangling;
  table::Tally position;
  /// The indexes in `ManifestStats::delete_files` of the dangling, position and equality delete files.
  std::vector<std::size_t> dangling_files;
  std::vector<std::size_t> position_files;
  std::vector<std::size_t> equality_files;
  std::set<analysis::PathHash> position_targets;
  std::int64_t untargeted_bytes = 0;
  table::Tally equality;
  /// The data files that those deletes may apply to.
  std::int64_t files_under_position = 0;
  table::Tally under_equality;
  std::int64_t partitions_under_equality = 0;
};

using CandidatesByPartition = std::map<std::uint32_t, Candidates>;

CandidatesByPartition gather(const analysis::TableAnalysis& analysis, const std::vector<bool>& used_now,
                             const std::vector<bool>& used_after) {
  const bool uses_vectors = analysis.metadata().format_version >= 3;
  CandidatesByPartition found;
  for (std::size_t i = 0; i < used_now.size(); ++i) {
    const auto& [scope, tally] = analysis.stats.delete_files[i];
    if (used_now[i] && !used_after[i]) continue;  // The compaction drops it.
    Candidates& candidates = found[scope.partition];
    const bool is_small = tally.bytes < analysis.thresholds.target_delete_file_bytes / 4 * 3;
    if (!used_now[i]) {
      candidates.dangling.of(scope.kind) += tally;
      candidates.dangling_files.push_back(i);
    } else if (scope.kind == table::DeleteKind::equality) {
      candidates.equality += tally;
      candidates.equality_files.push_back(i);
    } else if (scope.kind == table::DeleteKind::position &&
               (is_small || uses_vectors || analysis.compact.rewrites_all)) {
      candidates.position += tally;
      candidates.position_files.push_back(i);
      if (scope.target) candidates.position_targets.insert(*scope.target);
      if (!scope.target) candidates.untargeted_bytes += tally.bytes;
    }
  }
  return found;
}

void count_covered_files(const analysis::TableAnalysis& analysis, const std::vector<bool>& rewritten,
                         CandidatesByPartition& found) {
  const analysis::ManifestStats& stats = analysis.stats;
  std::set<std::pair<std::uint32_t, std::uint32_t>> covered_partitions;
  for (std::size_t i = 0; i < stats.data_files.size(); ++i) {
    if (!rewritten.empty() && rewritten[i]) continue;
    const analysis::DataFileStats& file = stats.data_files[i];
    const table::DeleteIndex::Applicable deletes = analysis.deletes.applying_to(file.scope());
    const bool has_position_file =
        !deletes.positional.empty() ||
        (!deletes.targeted.empty() &&
         stats.delete_files[deletes.targeted.back()].scope.kind == table::DeleteKind::position);
    if (has_position_file) ++found[file.partition].files_under_position;
    for (const table::DeleteIndex::Deletes equality : {deletes.equality, deletes.global_equality}) {
      if (equality.empty()) continue;
      const std::uint32_t owner = stats.delete_files[equality.back()].scope.partition;
      found[owner].under_equality += file.tally();
      if (covered_partitions.emplace(owner, file.partition).second) ++found[owner].partitions_under_equality;
    }
  }
}

std::int64_t position_outputs(const analysis::TableAnalysis& analysis, const Candidates& candidates) {
  if (analysis.metadata().format_version >= 3) return candidates.files_under_position;
  const std::int64_t target = analysis.thresholds.target_delete_file_bytes;
  // Spark keeps a delete file for each data file unless the table says otherwise.
  if (table_property::delete_granularity.is(analysis.metadata().properties, "partition"))
    return expected_output_files(candidates.position.bytes, target);
  return std::ssize(candidates.position_targets) +
         (candidates.untargeted_bytes > 0 ? expected_output_files(candidates.untargeted_bytes, target) : 0);
}

PartitionDeleteCompaction choose(const analysis::TableAnalysis& analysis, std::uint32_t partition,
                                 const Candidates& candidates) {
  const policy::Thresholds& limits = analysis.thresholds;
  const bool uses_vectors = analysis.metadata().format_version >= 3;
  const auto is_enough = [&](const table::Tally& files) {
    return files.files >= (analysis.compact.rewrites_all ? 1 : limits.min_input_files) ||
           (files.files > 1 && files.bytes > limits.target_delete_file_bytes);
  };
  PartitionDeleteCompaction chosen{.partition = partition, .dangling = candidates.dangling};
  if (const std::int64_t outputs = position_outputs(analysis, candidates);
      is_enough(candidates.position) &&
      (uses_vectors || analysis.compact.rewrites_all || outputs < candidates.position.files)) {
    chosen.position = candidates.position;
    chosen.outputs += outputs;
    chosen.bytes_read += candidates.position.bytes;
  }
  if (is_enough(candidates.equality)) {
    chosen.equality = candidates.equality;
    chosen.outputs += uses_vectors ? candidates.under_equality.files : candidates.partitions_under_equality;
    chosen.bytes_read += candidates.equality.bytes + candidates.under_equality.bytes;
  }
  return chosen;
}

void add(PartitionDeleteCompaction& sum, const PartitionDeleteCompaction& part) {
  sum.dangling += part.dangling;
  sum.position += part.position;
  sum.equality += part.equality;
  sum.outputs += part.outputs;
  sum.bytes_read += part.bytes_read;
}

}  // namespace

DeleteCompaction plan_delete_compaction(const analysis::TableAnalysis& analysis,
                                        const std::vector<bool>& rewritten, const PartitionFilter& allowed) {
  DeleteCompaction plan;
  if (analysis.stats.delete_files.empty() || !rewrite_refusal(analysis).empty()) return plan;
  const std::vector<bool>& used_now = analysis.live_deletes;
  const auto used_after =
      rewritten.empty()
          ? used_now
          : analysis::deletes_in_use(analysis, [&](std::size_t file) { return !rewritten[file]; });
  CandidatesByPartition found = gather(analysis, used_now, used_after);
  count_covered_files(analysis, rewritten, found);
  for (const auto& [partition, candidates] : found) {
    const PartitionDeleteCompaction chosen = choose(analysis, partition, candidates);
    if (chosen.files_removed() == 0 || !allowed(partition)) continue;
    plan.partitions.push_back(chosen);
    add(plan.total, chosen);
    plan.removed.resize(used_now.size());
    const auto mark = [&](const std::vector<std::size_t>& files) {
      for (const std::size_t file : files) plan.removed[file] = true;
    };
    mark(candidates.dangling_files);
    if (chosen.position.files > 0) mark(candidates.position_files);
    if (chosen.equality.files > 0) mark(candidates.equality_files);
  }
  std::ranges::stable_sort(plan.partitions, std::greater{}, &PartitionDeleteCompaction::files_removed);
  return plan;
}

}  // namespace icekeel::plan
