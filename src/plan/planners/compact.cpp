#include "plan/planners/compact.h"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

#include "base/units.h"
#include "format/unknown_partition.h"
#include "plan/planners/landing.h"
#include "plan/planners/recluster.h"

namespace icekeel::plan {
namespace {

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

void add(PartitionCompaction& sum, const PartitionCompaction& part) {
  sum.inputs += part.inputs;
  sum.outputs += part.outputs;
  sum.small_inputs += part.small_inputs;
  sum.undersized_inputs += part.undersized_inputs;
  sum.oversized_inputs += part.oversized_inputs;
  sum.much_deleted_inputs += part.much_deleted_inputs;
  sum.demanded_inputs += part.demanded_inputs;
}

/// Only deletes that reference the data file count towards its delete ratio, since the others may match none
/// of its rows.
bool is_much_deleted(const analysis::TableAnalysis& analysis, const analysis::DataFileStats& file) {
  if (analysis.deletes.size() == 0) return false;
  const table::DeleteIndex::Applicable deletes = analysis.deletes.applying_to(file.scope());
  const policy::Thresholds& limits = analysis.thresholds;
  if (limits.delete_file_count > 0 && std::cmp_greater_equal(deletes.size(), limits.delete_file_count))
    return true;
  std::int64_t deleted = 0;
  for (const std::uint32_t i : deletes.targeted) deleted += analysis.stats.delete_files[i].tally.records;
  return ratio(std::min(deleted, file.records), file.records) >= limits.delete_ratio;
}

bool is_worth_rewriting(const PartitionCompaction& group, const policy::Thresholds& limits) {
  if (group.much_deleted_inputs > 0 || group.oversized_inputs > 0 || group.demanded_inputs > 0) return true;
  return is_worth_merging(group.inputs, limits);
}

struct Groups {
  std::vector<PartitionCompaction> groups;
  std::vector<std::uint32_t> group_of_file;
};

/// The indexes of the data files, in packing order. A sort by the table's order packs by lower bound, so that
/// groups overlap as little as possible. Anything else packs in manifest order.
std::vector<std::uint32_t> packing_order(const analysis::TableAnalysis& analysis) {
  const bool is_ranked =
      (analysis.compact.sort_order_id || !analysis.compact.layout_id.empty()) && !analysis.sort_ranks.empty();
  std::vector<std::uint32_t> order(analysis.stats.data_files.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) order[is_ranked ? analysis.sort_ranks[i] : i] = i;
  return order;
}

/// Another strategy that was asked for overrides a layout's order, but not its bloom filters.
bool follows_layout(const analysis::TableAnalysis& analysis) {
  return analysis.layout && (!analysis.compact.layout_id.empty() || analysis.layout->sort_columns.empty());
}

bool is_out_of_order(const analysis::TableAnalysis& analysis, std::size_t file) {
  return (!analysis.overlapping.empty() && analysis.overlapping[file]) ||
         (!analysis.in_other_order.empty() && analysis.in_other_order[file]);
}

/// One file, with the reasons for which it could be rewritten.
PartitionCompaction examine_file(const analysis::TableAnalysis& analysis, std::uint32_t index,
                                 bool restores_order) {
  const policy::Thresholds& limits = analysis.thresholds;
  const analysis::DataFileStats& file = analysis.stats.data_files[index];
  const bool is_demanded = analysis.compact.rewrites_all ||
                           (restores_order && is_out_of_order(analysis, index)) ||
                           (follows_layout(analysis) && analysis.predates_layout[index]);
  return {.inputs = file.tally(),
          .small_inputs = file.bytes < limits.too_small_bytes() ? 1 : 0,
          .undersized_inputs = file.bytes < limits.min_file_bytes() ? 1 : 0,
          .oversized_inputs = file.bytes > limits.max_file_bytes() ? 1 : 0,
          .much_deleted_inputs = is_much_deleted(analysis, file) ? 1 : 0,
          .demanded_inputs = is_demanded ? 1 : 0};
}

void form_layout_groups(const analysis::TableAnalysis& analysis, std::span<const std::uint32_t> files,
                        Groups& formed) {
  const auto is_due = [&](std::uint32_t file) {
    const PartitionCompaction one = examine_file(analysis, file, /*restores_order=*/false);
    return one.oversized_inputs + one.much_deleted_inputs + one.demanded_inputs > 0;
  };
  for (const ReclusterGroup& planned : plan_reclustering(analysis, files, is_due)) {
    PartitionCompaction group{.partition = analysis.stats.data_files[files.front()].partition};
    for (const std::uint32_t file : planned.files) {
      add(group, examine_file(analysis, file, /*restores_order=*/false));
      formed.group_of_file[file] = static_cast<std::uint32_t>(formed.groups.size());
    }
    if (planned.overlaps) group.demanded_inputs = group.inputs.files;
    formed.groups.push_back(std::move(group));
  }
}

/// Packs each partition's candidates, starting a new group when one is full. An explicitly requested sort by
/// the table's order also selects the files that are out of order. It ends a group at each file that is not
/// rewritten, since the output would otherwise overlap that file.
Groups form_groups(const analysis::TableAnalysis& analysis, const std::vector<std::uint32_t>& order,
                   const PartitionFilter& allowed) {
  const policy::Thresholds& limits = analysis.thresholds;
  const std::vector<analysis::DataFileStats>& files = analysis.stats.data_files;
  std::vector<bool> is_allowed(analysis.stats.partitions.size());
  for (std::uint32_t i = 0; i < is_allowed.size(); ++i)
    is_allowed[i] = allowed(i) && (!analysis.last_upsert ||
                                   table::can_write_under(analysis.spec_of(analysis.stats.partitions[i])));
  std::vector<std::uint32_t> open_group(is_allowed.size(), none);

  Groups formed{.group_of_file = std::vector(files.size(), none)};
  const policy::CompactOptions& options = analysis.compact;
  const bool restores_order =
      (options.sort_order_id || !options.layout_id.empty()) && !options.is_default_sort;
  std::map<std::uint32_t, std::vector<std::uint32_t>> laid_out;
  for (const std::uint32_t i : order) {
    const analysis::DataFileStats& file = files[i];
    const bool is_in_scope =
        is_allowed[file.partition] && (analysis.within_where.empty() || analysis.within_where[i]);
    const bool keeps_spec = analysis.last_upsert || analysis.stats.partitions[file.partition].spec_id ==
                                                        analysis.metadata().default_spec_id;
    if (is_in_scope && keeps_spec && !options.layout_id.empty()) {
      laid_out[file.partition].push_back(i);
      continue;
    }
    const PartitionCompaction one = examine_file(analysis, i, restores_order);
    std::uint32_t& open = open_group[file.partition];
    if (!is_in_scope ||
        one.undersized_inputs + one.oversized_inputs + one.much_deleted_inputs + one.demanded_inputs == 0) {
      if (restores_order && !analysis.overlapping.empty()) open = none;
      continue;
    }
    if (open == none || formed.groups[open].inputs.bytes + file.bytes > limits.max_group_bytes) {
      open = static_cast<std::uint32_t>(formed.groups.size());
      formed.groups.push_back({.partition = file.partition});
    }
    add(formed.groups[open], one);
    formed.group_of_file[i] = open;
  }
  for (const auto& [partition, members] : laid_out) form_layout_groups(analysis, members, formed);
  return formed;
}

/// Pools the groups that are evaluated together. Groups under old specs that map to one current partition
/// share a pool, since the rewrite merges their rows. Every other group is its own pool.
std::vector<std::vector<std::size_t>> pool_groups(const analysis::TableAnalysis& analysis,
                                                  const std::vector<PartitionCompaction>& groups) {
  const PartitionSpec& current = analysis.metadata().default_spec();
  std::vector<std::vector<std::size_t>> pools;
  std::unordered_map<PartitionKey, std::size_t> pool_of_target;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const analysis::PartitionStats& partition = analysis.stats.partitions[groups[i].partition];
    const auto landing = partition.spec_id == current.id || analysis.last_upsert
                             ? std::nullopt
                             : target_partition(analysis.spec_of(partition), partition.key, current);
    const std::size_t pool =
        landing ? pool_of_target.try_emplace(*landing, pools.size()).first->second : pools.size();
    if (pool == pools.size()) pools.emplace_back();
    pools[pool].push_back(i);
  }
  return pools;
}

/// Returns whether each group is rewritten, and gives each chosen group its share of its pool's outputs.
std::vector<bool> choose_groups(const analysis::TableAnalysis& analysis,
                                std::vector<PartitionCompaction>& groups) {
  std::vector<bool> chosen(groups.size());
  for (const std::vector<std::size_t>& pool : pool_groups(analysis, groups)) {
    PartitionCompaction sum;
    for (const std::size_t i : pool) add(sum, groups[i]);
    sum.outputs = expected_output_files(sum.inputs.bytes, analysis.thresholds.target_file_bytes);
    if (!is_worth_rewriting(sum, analysis.thresholds)) continue;
    for (const std::size_t i : pool) {
      chosen[i] = true;
      groups[i].outputs = i == pool.back() ? sum.outputs : std::min(sum.outputs, groups[i].inputs.files);
      sum.outputs -= groups[i].outputs;
    }
  }
  return chosen;
}

void account_for_deletes(const analysis::TableAnalysis& analysis,
                         const std::vector<std::uint32_t>& slot_of_partition, Compaction& plan) {
  const auto by_inputs =
      analysis::deletes_in_use(analysis, [&](std::size_t file) { return plan.rewritten[file]; });
  const auto by_others =
      analysis::deletes_in_use(analysis, [&](std::size_t file) { return !plan.rewritten[file]; });
  for (std::size_t i = 0; i < by_inputs.size(); ++i) {
    if (!by_inputs[i]) continue;
    const analysis::DeleteFileStats& file = analysis.stats.delete_files[i];
    plan.bytes_read += file.tally.bytes;
    if (by_others[i]) continue;
    ++plan.total.deletes_removed;
    plan.delete_bytes_removed += file.tally.bytes;
    if (const auto slot = slot_of_partition[file.scope.partition]; slot != none)
      ++plan.partitions[slot].deletes_removed;
  }
}

}  // namespace

bool is_worth_merging(const table::Tally& files, const policy::Thresholds& limits) {
  const bool spark_would = files.files >= limits.min_input_files || files.bytes > limits.target_file_bytes;
  return spark_would && expected_output_files(files.bytes, limits.target_file_bytes) < files.files;
}

std::int64_t expected_output_files(std::int64_t input_bytes, std::int64_t target_bytes) {
  if (input_bytes < target_bytes) return 1;
  const std::int64_t whole = input_bytes / target_bytes;
  // A small remainder is spread over the other files, if that makes them less than a tenth larger.
  const bool remainder_stands = input_bytes % target_bytes > target_bytes / 4 * 3;
  const bool spreads = *ratio(input_bytes / whole, target_bytes) < 1.1;
  return !remainder_stands && spreads ? whole : divide_up(input_bytes, target_bytes);
}

std::string rewrite_refusal(const analysis::TableAnalysis& analysis) {
  if (analysis.ownership.is_read_only()) return analysis.ownership.others.front().reason;
  if (!analysis.damage.empty()) return analysis.damage;
  if (analysis.metadata().default_spec().has_unknown_transform())
    return "its partition spec has an unknown transform";
  if (!analysis.layout_problem.empty())
    return fmt::format("its layout would be lost, since it cannot be read ({})", analysis.layout_problem);
  if (analysis.metadata().has_encryption_keys) return "the table is encrypted";
  if (std::ranges::any_of(analysis.stats.partitions, has_unknown_value, &analysis::PartitionStats::key))
    return "a manifest lacks a field of its partition spec, so the partitions of its files are unknown";
  return {};
}

Compaction plan_compaction(const analysis::TableAnalysis& analysis, const PartitionFilter& allowed,
                           const std::vector<bool>& gone) {
  Compaction plan{.rewritten = std::vector<bool>(analysis.stats.data_files.size())};
  if (!rewrite_refusal(analysis).empty()) return plan;

  std::vector<std::uint32_t> order = packing_order(analysis);
  if (!gone.empty()) std::erase_if(order, [&](std::uint32_t file) { return gone[file]; });
  auto [groups, group_of_file] = form_groups(analysis, order, allowed);
  const std::vector<bool> chosen = choose_groups(analysis, groups);
  // For each chosen group, its index among the groups of its partition.
  std::vector<std::uint32_t> places(groups.size(), none);
  std::vector<std::uint32_t> slot_of_partition(analysis.stats.partitions.size(), none);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!chosen[i]) continue;
    const PartitionCompaction& group = groups[i];
    std::uint32_t& slot = slot_of_partition[group.partition];
    if (slot == none) {
      slot = static_cast<std::uint32_t>(plan.partitions.size());
      plan.partitions.push_back({.partition = group.partition});
    }
    places[i] = static_cast<std::uint32_t>(plan.partitions[slot].file_groups.size());
    plan.partitions[slot].file_groups.emplace_back();
    add(plan.partitions[slot], group);
    add(plan.total, group);
  }
  for (const std::uint32_t i : order) {
    if (group_of_file[i] == none || places[group_of_file[i]] == none) continue;
    const analysis::DataFileStats& file = analysis.stats.data_files[i];
    plan.partitions[slot_of_partition[file.partition]].file_groups[places[group_of_file[i]]].push_back(
        file.path);
    plan.rewritten[i] = true;
  }
  plan.bytes_read = plan.total.inputs.bytes;
  account_for_deletes(analysis, slot_of_partition, plan);
  std::ranges::stable_sort(plan.partitions, {}, [](const PartitionCompaction& part) {
    return std::pair(-part.gain(), part.inputs.bytes);
  });
  return plan;
}

}  // namespace icekeel::plan
