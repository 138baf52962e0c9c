#include "plan/planners/recluster.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/limits.h"
#include "plan/planners/compact.h"

namespace icekeel::plan {
namespace {

using FileIndexes = std::vector<std::uint32_t>;

class Reclustering {
 public:
  Reclustering(const analysis::TableAnalysis& analysis, std::uint32_t partition,
               const std::function<bool(std::uint32_t)>& is_due)
      : analysis_(analysis),
        limits_(analysis.thresholds),
        extents_(analysis.extents),
        is_due_(is_due),
        left_bytes_(analysis.limits.budget_bytes.value_or(limits::magnitude) -
                    analysis.stats.partitions[partition].deletes.bytes() -
                    analysis.stats.deletes.equality.bytes),
        group_bytes_(std::min(limits_.max_group_bytes, left_bytes_)) {}

  std::vector<ReclusterGroup> plan(std::span<const std::uint32_t> files) && {
    FileIndexes rest;
    while (!files.empty()) {
      std::size_t count = 1;
      for (std::uint32_t end = extents_[files[0]].end;
           count < files.size() && extents_[files[count]].start < end;)
        end = std::max(end, extents_[files[count++]].end);
      const FileIndexes merged = count > 1 ? merge_runs(files.first(count)) : FileIndexes();
      std::ranges::copy_if(files.first(count), std::back_inserter(rest),
                           [&](std::uint32_t file) { return !std::ranges::binary_search(merged, file); });
      files = files.subspan(count);
    }
    merge_neighbours(rest);
    return std::move(groups_);
  }

 private:
  std::int64_t bytes_of(std::uint32_t file) const { return analysis_.stats.data_files[file].bytes; }
  std::int64_t bytes_of(std::span<const std::uint32_t> files) const {
    std::int64_t bytes = 0;
    for (const std::uint32_t file : files) bytes += bytes_of(file);
    return bytes;
  }

  bool has_overlap(FileIndexes files) const {
    std::ranges::sort(files, {}, [&](std::uint32_t file) { return analysis_.sort_ranks[file]; });
    return std::ranges::adjacent_find(files, [&](std::uint32_t a, std::uint32_t b) {
             return extents_[b].start < extents_[a].end;
           }) != files.end();
  }

  /// Each run takes as many of the remaining files as can lie side by side. Files that are left after many
  /// runs count as a run each, which keeps this linear.
  std::vector<FileIndexes> sorted_runs(std::span<const std::uint32_t> overlapping) const {
    constexpr std::size_t max_runs = 32;
    FileIndexes files(std::from_range, overlapping);
    std::ranges::stable_sort(
        files, {}, [&](std::uint32_t file) { return std::pair(extents_[file].end, extents_[file].start); });
    std::vector<FileIndexes> runs;
    for (const std::uint32_t file : files) {
      const std::span open = std::span(runs).first(std::min(runs.size(), max_runs));
      const auto run = std::ranges::find_if(
          open, [&](const FileIndexes& one) { return extents_[one.back()].end <= extents_[file].start; });
      (run == open.end() ? runs.emplace_back() : *run).push_back(file);
    }
    std::ranges::stable_sort(runs, {}, [&](const FileIndexes& run) { return bytes_of(run); });
    return runs;
  }

  /// Returns the files that it has put in groups, sorted.
  FileIndexes merge_runs(std::span<const std::uint32_t> overlapping) {
    const bool is_asked = !analysis_.compact.is_default_sort;
    const std::vector<FileIndexes> runs = sorted_runs(overlapping);
    std::size_t merged_runs = 0;
    for (std::int64_t smaller_bytes = 0; const auto [index, run] : std::views::enumerate(runs)) {
      const std::int64_t bytes = bytes_of(run);
      // A merge takes in more than would have started one, so that it seldom calls for another at once.
      const double factor = merged_runs == 0 ? 1.5 : 2.5;
      if (is_asked || ratio(bytes, smaller_bytes).value_or(INFINITY) <= factor ||
          std::ranges::all_of(run, is_due_))
        merged_runs = index + 1;
      smaller_bytes += bytes;
    }
    FileIndexes files(std::from_range, runs | std::views::take(merged_runs) | std::views::join);
    if (!is_asked && std::ssize(files) < limits_.min_input_files &&
        bytes_of(files) < limits_.min_file_bytes())
      return {};
    // What is too much for one group is merged in several passes: the widest files first, and then those that
    // have become neighbours.
    const auto width_of = [&](std::uint32_t file) { return extents_[file].end - extents_[file].start; };
    const std::uint32_t widest = width_of(std::ranges::max(overlapping, {}, width_of));
    std::ranges::sort(files, {}, [&](std::uint32_t file) {
      return std::pair(width_of(file) <= widest / 2, analysis_.sort_ranks[file]);
    });
    FileIndexes merged;
    for (FileIndexes& part : split(files)) {
      if (has_overlap(part) && add({part, true})) merged.append_range(part);
    }
    std::ranges::sort(merged);
    return merged;
  }

  /// Only neighbours that would end in the same file are merged, so that the result overlaps nothing new.
  void merge_neighbours(std::span<const std::uint32_t> files) {
    const table::Layout& layout = *analysis_.layout;
    std::vector<double> leaf_bytes(layout.leaves());
    for (const std::uint32_t file : files)
      leaf_bytes[extents_[file].first_leaf] += static_cast<double>(bytes_of(file) + 1);
    const auto ranges =
        table::file_ranges(layout.cuts, leaf_bytes, static_cast<double>(limits_.target_file_bytes));
    FileIndexes stretch;
    const table::LeafRange* last_range = nullptr;
    for (const std::uint32_t file : files) {
      const table::LeafRange* range = &*std::ranges::upper_bound(
          ranges, std::uint32_t{extents_[file].first_leaf}, {}, &table::LeafRange::end);
      if (extents_[file].last_leaf >= range->end) {
        if (is_due_(file)) add({{file}});
        continue;
      }
      const bool joins = is_due_(file) || bytes_of(file) < limits_.min_file_bytes();
      if (!joins || range != last_range) merge_stretch(std::exchange(stretch, {}));
      if (joins) stretch.push_back(file);
      last_range = range;
    }
    merge_stretch(stretch);
  }

  void merge_stretch(const FileIndexes& stretch) {
    for (FileIndexes& part : split(stretch)) {
      if (std::ranges::any_of(part, is_due_) || is_worth_merging({std::ssize(part), bytes_of(part)}, limits_))
        add({std::move(part)});
    }
  }

  std::vector<FileIndexes> split(const FileIndexes& files) const {
    std::vector<FileIndexes> parts;
    for (std::int64_t filled = 0; const std::uint32_t file : files) {
      if (parts.empty() || filled + bytes_of(file) > group_bytes_) {
        parts.emplace_back();
        filled = 0;
      }
      filled += bytes_of(file);
      parts.back().push_back(file);
    }
    return parts;
  }

  /// The first group is kept even if it is over the budget, so that the plan can say what the budget leaves
  /// out.
  bool add(ReclusterGroup group) {
    const std::int64_t bytes = bytes_of(group.files);
    if (bytes > left_bytes_ && !groups_.empty()) return false;
    left_bytes_ -= bytes;
    groups_.push_back(std::move(group));
    return true;
  }

  const analysis::TableAnalysis& analysis_;
  const policy::Thresholds& limits_;
  const std::vector<analysis::SortExtent>& extents_;
  const std::function<bool(std::uint32_t)>& is_due_;
  std::int64_t left_bytes_;
  std::int64_t group_bytes_;
  std::vector<ReclusterGroup> groups_;
};

}  // namespace

std::vector<ReclusterGroup> plan_reclustering(const analysis::TableAnalysis& analysis,
                                              std::span<const std::uint32_t> files,
                                              const std::function<bool(std::uint32_t)>& is_due) {
  return Reclustering(analysis, analysis.stats.data_files[files.front()].partition, is_due).plan(files);
}

}  // namespace icekeel::plan
