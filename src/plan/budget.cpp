#include "plan/budget.h"

#include <algorithm>

#include "plan/managed.h"
#include "plan/planners/analyze.h"
#include "plan/planners/compact_deletes.h"
#include "plan/planners/compact_manifests.h"

namespace icekeel::plan {
namespace {

/// The smallest unit of work that the budget can include or leave out.
struct Candidate {
  std::size_t table = 0;
  policy::Action action = policy::Action::compact;
  std::uint32_t partition = 0;
  std::int64_t gain = 0;
  std::int64_t cost_bytes = 0;

  double gain_per_byte() const { return *ratio(gain, cost_bytes + 1); }
};

/// Each cost is the most that the work can read, whatever else is chosen, so the budget cannot be exceeded.
void gather_candidates(std::size_t table, const analysis::TableAnalysis& analysis, const Scope& scope,
                       std::vector<Candidate>& candidates) {
  const analysis::ManifestStats& stats = analysis.stats;
  const auto wants = [&](policy::Action action) {
    return scope.actions.contains(action) && !analysis.limits.forbidden.contains(action) &&
           (scope.includes_managed || !is_managed(analysis.maintenance, action));
  };
  if (wants(policy::Action::compact)) {
    std::int64_t global_delete_bytes = 0;
    for (const auto& [reach, tally] : stats.delete_files)
      global_delete_bytes += reach.unpartitioned ? tally.bytes : 0;
    for (const PartitionCompaction& part :
         plan_compaction(analysis, scope.filter(analysis, policy::Action::compact)).partitions) {
      const analysis::PartitionStats& partition = stats.partitions[part.partition];
      const std::int64_t delete_bytes =
          global_delete_bytes +
          (analysis.spec_of(partition).is_unpartitioned() ? 0 : partition.deletes.bytes());
      candidates.push_back(
          {table, policy::Action::compact, part.partition, part.gain(), part.inputs.bytes + delete_bytes});
    }
  }
  if (wants(policy::Action::compact_deletes)) {
    for (const auto& part :
         plan_delete_compaction(analysis, {}, scope.filter(analysis, policy::Action::compact_deletes))
             .partitions) {
      candidates.push_back({table, policy::Action::compact_deletes, part.partition,
                            part.files_removed() - part.outputs, part.bytes_read});
    }
  }
  if (const auto renewal = wants(policy::Action::analyze) ? plan_statistics(analysis) : std::nullopt)
    candidates.push_back({table, policy::Action::analyze, 0, 0, renewal->bytes_read});
  if (const auto merge = plan_manifest_compaction(analysis);
      merge.inputs > 0 && wants(policy::Action::compact_manifests)) {
    candidates.push_back(
        {table, policy::Action::compact_manifests, 0, merge.inputs - merge.outputs, merge.bytes_read});
  }
}

void rule_out(const Candidate& candidate, Scope& scope) {
  if (candidate.action == policy::Action::compact) scope.unaffordable_compactions.insert(candidate.partition);
  if (candidate.action == policy::Action::compact_deletes)
    scope.unaffordable_delete_compactions.insert(candidate.partition);
  if (candidate.action >= policy::Action::compact_manifests) scope.actions.erase(candidate.action);
}

}  // namespace

Plan plan_within_budget(std::span<const analysis::TableAnalysis> analyses, const Scope& scope,
                        std::int64_t budget_bytes) {
  std::vector<Candidate> candidates;
  for (std::size_t table = 0; table < analyses.size(); ++table)
    gather_candidates(table, analyses[table], scope, candidates);
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::gain_per_byte);

  std::vector<Scope> scopes(analyses.size(), scope);
  for (Scope& own : scopes) own.has_budget = true;
  std::vector<table::Tally> left_out(analyses.size());
  for (const Candidate& candidate : candidates) {
    if (candidate.cost_bytes <= budget_bytes) {
      budget_bytes -= candidate.cost_bytes;
    } else {
      rule_out(candidate, scopes[candidate.table]);
      left_out[candidate.table] += {1, candidate.cost_bytes};
    }
  }

  Plan plan;
  for (std::size_t table = 0; table < analyses.size(); ++table) {
    plan.append(plan_table(analyses[table], scopes[table]));
    if (left_out[table].files == 0) continue;
    plan.notes.push_back(
        {analyses[table].table.name,
         fmt::format("The budget leaves out {}, which would read up to {}.",
                     counted(left_out[table].files, "rewrite"), format_bytes(left_out[table].bytes))});
  }
  return plan;
}

}  // namespace icekeel::plan
