#include "layout/forecast/simulate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace icekeel::layout {
namespace {

/// More would leave each too few rows of the sample.
constexpr double max_row_groups = 4;

/// For each column, the highest code that a leaf's cuts allow.
using Ceilings = std::array<Code, max_columns>;

class Simulation {
 public:
  Simulation(const Model& model, const table::Layout& layout, double file_bytes)
      : model_(model), cuts_(layout.cuts), file_bytes_(file_bytes), leaves_(model.rows()) {
    for (const table::Cut& cut : cuts_) {
      const std::size_t column = model.index_of(cut.field_id);
      coded_cuts_.emplace_back(column, model.columns[column].code_of(cut.value));
    }
    for (const int id : layout.sort_columns) sort_codes_.push_back(&model.columns[model.index_of(id)].codes);
    Ceilings open;
    open.fill(INT32_MAX);
    add_ceilings(0, layout.leaves(), open);
    for (std::size_t row = 0; row < leaves_.size(); ++row) {
      leaves_[row] = table::find_leaf(cuts_, [&](std::size_t cut) {
        return model.columns[coded_cuts_[cut].first].codes[row] < coded_cuts_[cut].second;
      });
    }
  }

  /// `size` has the rows and bytes of the partition that `rows` are a sample of.
  void add_files(std::vector<std::uint32_t> rows, const SampledPartition& size,
                 std::vector<FileModel>& files) const {
    for (const std::vector<Code>* codes : std::views::reverse(sort_codes_))
      std::ranges::stable_sort(rows, {}, [&](std::uint32_t row) { return (*codes)[row]; });
    const auto leaf_of = [&](std::uint32_t row) { return leaves_[row]; };
    if (!cuts_.empty()) std::ranges::stable_sort(rows, {}, leaf_of);
    const Block each{.rows = size.rows / static_cast<double>(rows.size()),
                     .bytes = size.bytes / static_cast<double>(rows.size())};
    std::vector<double> leaf_bytes(ceilings_.size());
    for (const std::uint32_t row : rows) leaf_bytes[leaves_[row]] += each.bytes;
    for (const auto [first, end, count] : table::file_ranges(cuts_, leaf_bytes, file_bytes_)) {
      const std::span<const std::uint32_t> own(std::ranges::lower_bound(rows, first, {}, leaf_of),
                                               std::ranges::lower_bound(rows, end, {}, leaf_of));
      for (const auto part : equal_parts(own, count)) files.push_back(file_of(part, each, size.weight));
    }
  }

 private:
  static std::vector<std::span<const std::uint32_t>> equal_parts(std::span<const std::uint32_t> rows,
                                                                 std::size_t wanted) {
    const std::size_t count = std::min(wanted, rows.size());
    std::vector<std::span<const std::uint32_t>> parts;
    for (std::size_t i = 0; i < count; ++i)
      parts.push_back(rows.first(rows.size() * (i + 1) / count).subspan(rows.size() * i / count));
    return parts;
  }

  void add_ceilings(std::size_t cut, std::uint32_t leaves, const Ceilings& ceilings) {
    if (leaves == 1) return ceilings_.push_back(ceilings);
    const auto [column, code] = coded_cuts_[cut];
    const std::uint32_t left = cuts_[cut].left_leaves;
    Ceilings lowered = ceilings;
    lowered[column] = std::min(lowered[column], code - 1);
    add_ceilings(cut + 1, left, lowered);
    add_ceilings(cut + left, leaves - left, ceilings);
  }

  Block block_of(std::span<const std::uint32_t> rows, const Block& each) const {
    const auto count = static_cast<double>(rows.size());
    Block block{.rows = each.rows * count, .bytes = each.bytes * count};
    for (const auto [index, column] : std::views::enumerate(model_.columns)) {
      for (const std::uint32_t row : rows) {
        const Code code = column.codes[row];
        block.box[index].add(code, code == null_code
                                       ? code
                                       : std::min(column.reach[code / 2], ceilings_[leaves_[row]][index]));
      }
    }
    return block;
  }

  FileModel file_of(std::span<const std::uint32_t> rows, const Block& each, double weight) const {
    FileModel file{.whole = block_of(rows, each), .weight = weight};
    const bool is_coarse = file_bytes_ > model_.target_file_bytes;
    if (is_coarse) file.files = std::max(file.whole.bytes / model_.target_file_bytes, 1.0);
    const double groups =
        is_coarse ? 1 : std::min(std::round(file.whole.bytes / model_.row_group_bytes), max_row_groups);
    for (const auto part : equal_parts(rows, groups > 1 ? to_whole(groups) : 0))
      file.row_groups.push_back(block_of(part, each));
    return file;
  }

  const Model& model_;
  std::span<const table::Cut> cuts_;
  double file_bytes_;
  std::vector<std::pair<std::size_t, Code>> coded_cuts_;
  std::vector<const std::vector<Code>*> sort_codes_;
  /// By leaf.
  std::vector<Ceilings> ceilings_;
  /// By row.
  std::vector<std::uint32_t> leaves_;
};

/// A split-block filter sets 8 bits for each value. A writer aims at 1%.
double false_positive_rate(double values, double filter_bytes) {
  return std::max(std::pow(1 - std::exp(-values / filter_bytes), 8), 0.01);
}

}  // namespace

Reading& Reading::operator+=(const Reading& other) {
  file_bytes += other.file_bytes;
  row_group_bytes += other.row_group_bytes;
  files += other.files;
  row_groups += other.row_groups;
  return *this;
}

FileSet simulate_layout(const Model& model, const table::Layout& layout) {
  const Simulation simulation(model, layout, model.file_bytes);
  FileSet files;
  for (const SampledPartition& partition : model.partitions) {
    simulation.add_files(
        std::vector(std::from_range, std::views::iota(partition.first_row, partition.end_row)), partition,
        files.by_partition.emplace_back());
  }
  return with_bloom_filters(std::move(files), model, layout.bloom_columns);
}

FileSet simulate_partitioning(const Model& model, std::size_t column, const Transform& transform,
                              const table::Layout& layout) {
  const CodedColumn& source = model.columns[column];
  std::map<std::optional<std::int64_t>, std::pair<SampledPartition, std::vector<std::uint32_t>>> partitions;
  double bytes = 0;
  for (const SampledPartition& old : model.partitions) {
    bytes += old.bytes * old.weight;
    for (std::uint32_t row = old.first_row; row < old.end_row; ++row) {
      const Code code = transform.kind == TransformKind::always_null ? null_code : source.codes[row];
      std::optional<std::int64_t> key;
      if (code != null_code) {
        key = transform.is_temporal()
                  ? std::get<std::int64_t>(
                        apply_transform(transform, source.column.field->type, source.dictionary[code / 2]))
                  : code;
      }
      auto& [size, rows] = partitions[key];
      size.bytes += old.bytes * old.weight / (old.end_row - old.first_row);
      size.rows += old.rows * old.weight / (old.end_row - old.first_row);
      rows.push_back(row);
    }
  }
  const Simulation simulation(model, layout, std::max(model.file_bytes, bytes / 2048));
  FileSet files{{{}}, true};
  for (auto& [size, rows] : std::views::values(partitions))
    simulation.add_files(std::move(rows), size, files.by_partition.front());
  return files;
}

FileSet with_bloom_filters(FileSet files, const Model& model, std::span<const int> columns) {
  for (const int id : columns) {
    if (model.index_of(id) == model.columns.size()) continue;
    for (FileModel& file : std::views::join(files.by_partition))
      file.bloom_columns |= 1U << model.index_of(id);
  }
  return files;
}

Reading read_files(const Model& model, const FileSet& files, const Query& query) {
  Reading reading;
  std::vector<std::pair<const FileModel*, const Block*>> groups;
  double partition_rows = 0;
  double group_rows = 0;
  for (const auto [partition, members] : std::views::enumerate(files.by_partition)) {
    if (!files.is_repartitioned && !query.touches[partition]) continue;
    for (const FileModel& file : members) {
      partition_rows += file.whole.rows * file.weight;
      if (!query.condition.might_match(file.whole.box)) continue;
      reading += {.file_bytes = file.whole.bytes * file.weight, .files = file.files * file.weight};
      for (const Block& group :
           file.row_groups.empty() ? std::span(&file.whole, 1) : std::span(file.row_groups)) {
        if (!file.row_groups.empty() && !query.condition.might_match(group.box)) continue;
        groups.emplace_back(&file, &group);
        group_rows += group.rows * file.weight;
      }
    }
  }
  for (const auto [file, group] : groups) {
    double chance = 1;
    double filter_bytes = 0;
    for (const auto& [column, count] : query.look_ups) {
      if (((file->bloom_columns >> column) & 1) == 0) continue;
      // The rows that a look-up finds are taken to be spread over all the row groups that bounds leave.
      const auto values = static_cast<double>(count);
      const double rows = group->rows / file->files;
      const double found = model.columns[column].density * values * partition_rows * rows / group_rows;
      chance *=
          1 - (std::exp(-found) * std::pow(1 - false_positive_rate(rows, model.bloom_filter_bytes), values));
      filter_bytes += model.bloom_filter_bytes * file->files;
    }
    reading += {.row_group_bytes = ((group->bytes * chance) + filter_bytes) * file->weight,
                .row_groups = chance * file->files * file->weight};
  }
  return reading;
}

double cost_of(const Reading& reading, const Model& model) {
  // Iceberg's own planner counts 4 MiB for opening a file, in splits of 128 MiB.
  return reading.row_group_bytes + (reading.files * std::min<double>(4 * mib, model.target_file_bytes / 32));
}

}  // namespace icekeel::layout
