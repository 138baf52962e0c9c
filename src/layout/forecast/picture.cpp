#include "layout/forecast/picture.h"

#include <algorithm>
#include <ranges>

namespace icekeel::layout {
namespace {

constexpr std::int64_t max_drawn_files = 600;

std::size_t busiest_partition(const Model& model) {
  return std::ranges::max(std::views::iota(std::size_t{0}, model.partitions.size()), {},
                          [&](std::size_t partition) {
                            const auto touching = std::ranges::count_if(
                                model.queries, [&](const Query& query) { return query.touches[partition]; });
                            return model.partitions[partition].bytes * static_cast<double>(touching + 1);
                          });
}

/// The layout's own columns, and then the others. The model has each in the order of their use.
std::vector<std::size_t> main_columns(const Model& model, const table::Layout& layout) {
  std::vector<std::size_t> columns;
  for (const auto [index, column] : std::views::enumerate(model.columns)) {
    if (column.has_bounds) columns.push_back(index);
  }
  const std::vector<int> own = layout.columns();
  std::ranges::stable_partition(
      columns, [&](std::size_t column) { return std::ranges::contains(own, model.columns[column].id()); });
  columns.resize(std::min<std::size_t>(columns.size(), 2));
  return columns;
}

}  // namespace

Picture draw_files(const Model& model, const Trial& trial, const analysis::TableAnalysis& analysis) {
  constexpr std::size_t steps = 4;
  const bool is_whole = trial.files.is_repartitioned;
  const std::size_t place = busiest_partition(model);
  const SampledPartition& partition = model.partitions[place];
  const std::vector<std::size_t> columns = main_columns(model, trial.layout);
  Picture picture;
  if (const analysis::PartitionStats& stats = analysis.stats.partitions[partition.index];
      !is_whole && model.partitions.size() > 1)
    picture.partition = partition_label(analysis.spec_of(stats), stats.key);

  std::array<std::vector<Code>, 2> sorted;
  for (const auto [index, axis, codes] : std::views::zip(columns, picture.axes, sorted)) {
    const CodedColumn& column = model.columns[index];
    codes.assign_range(is_whole
                           ? std::span(column.codes)
                           : std::span(column.codes).first(partition.end_row).subspan(partition.first_row));
    std::erase(codes, null_code);
    std::ranges::sort(codes);
    axis.column = column.column.name();
    for (std::size_t step = 0; step <= steps && !codes.empty(); ++step)
      axis.ticks.push_back(to_string(column.column.field->type,
                                     column.dictionary[codes[(codes.size() - 1) * step / steps] / 2]));
  }
  const auto draw = [&](const FileSet& set) {
    std::vector<const FileModel*> files;
    for (const auto [index, members] : std::views::enumerate(set.by_partition)) {
      for (const FileModel& file : members) {
        if (is_whole || std::cmp_equal(index, place)) files.push_back(&file);
      }
    }
    std::vector<Picture::Rectangle> boxes;
    for (const FileModel* file : files | std::views::stride((std::ssize(files) / max_drawn_files) + 1)) {
      Picture::Rectangle& box = boxes.emplace_back(Picture::Rectangle{0, 1, 0, 1});
      for (std::size_t axis = 0; axis < columns.size(); ++axis) {
        const std::vector<Code>& codes = sorted[axis];
        const CodeRange& range = file->whole.box[columns[axis]];
        box[2 * axis] =
            ratio(std::ranges::lower_bound(codes, range.low) - codes.begin(), std::ssize(codes)).value_or(0);
        box[(2 * axis) + 1] =
            std::max(box[2 * axis],
                     ratio(std::ranges::upper_bound(codes, range.high) - codes.begin(), std::ssize(codes))
                         .value_or(1));
      }
    }
    std::ranges::sort(boxes);
    for (std::int64_t i = 0; columns.size() < 2 && i < std::ssize(boxes); ++i)
      std::tie(boxes[i][2], boxes[i][3]) =
          std::pair(*ratio(i, std::ssize(boxes)), *ratio(i + 1, std::ssize(boxes)));
    return boxes;
  };
  picture.before = draw(model.current);
  picture.after = draw(trial.files);
  return picture;
}

}  // namespace icekeel::layout
