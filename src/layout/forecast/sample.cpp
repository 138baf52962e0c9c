#include "layout/forecast/sample.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>
#include <unordered_map>

#include "analysis/sort_ranges.h"
#include "base/cancellation.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/metadata_columns.h"
#include "rows/read/file_scan.h"
#include "rows/values.h"
#include "table/manifests.h"

namespace icekeel::layout {
namespace {

constexpr std::size_t max_sampled_partitions = 512;
constexpr std::size_t max_sampled_files = 2048;
constexpr std::size_t max_sampled_row_groups = 16;
constexpr std::size_t max_probes = 64;
constexpr std::int64_t max_sampled_rows = 160'000;
constexpr std::size_t max_string_length = 64;
/// Rows are taken from this many places in the table, and one more for each partition. At most a batch is
/// read at each.
constexpr double places = 512;

/// A number above 0 and up to 1.
double unit_random(std::uint64_t bits) {
  return static_cast<double>((bits >> 11) + 1) / static_cast<double>(std::uint64_t{1} << 53);
}

/// Priority sampling (Duffield, Lund and Thorup): it keeps the items with the highest importance over a
/// random number, and gives weights under which sums are unbiased.
template <typename Item>
class PrioritySample {
 public:
  explicit PrioritySample(std::size_t size) : size_(size) {}

  void add(Item item, double importance, std::uint64_t random) {
    kept_.emplace(importance / unit_random(random), std::pair(std::move(item), importance));
    if (kept_.size() > size_) threshold_ = std::max(threshold_, kept_.extract(kept_.begin()).key());
  }

  /// Multiplies each item's `weight`.
  std::vector<Item> take() && {
    std::vector<Item> items;
    for (auto& [item, importance] : std::views::values(kept_))
      items.emplace_back(std::move(item)).weight *= std::max(1.0, threshold_ / importance);
    return items;
  }

 private:
  std::size_t size_;
  std::multimap<double, std::pair<Item, double>> kept_;
  double threshold_ = 0;
};

/// A file that rows are read from.
struct RowSource {
  std::size_t partition = 0;
  std::int64_t places = 0;
  /// The number of sample rows that it is to give.
  double quota = 0;
  table::PlacedFile placed;
  int row_groups = 1;
};

/// A sampled file, with what is needed to read its footer.
struct ListedFile {
  SampledFile file;
  double weight = 1;
  table::PlacedFile placed;
  int row_groups = 1;
};

/// Some writers list no offsets.
int count_row_groups(const ContentFile& file) {
  constexpr std::int64_t usual_bytes = 64 * mib;
  const auto& offsets = file.details.split_offsets;
  const std::int64_t count = offsets ? std::ssize(*offsets) : divide_up(file.size_bytes, usual_bytes);
  return file.format == "PARQUET" ? static_cast<int>(std::clamp<std::int64_t>(count, 1, INT16_MAX)) : 1;
}

table::PlacedFile without_details(const ManifestEntry& entry, int spec_id) {
  table::PlacedFile placed{entry.file, spec_id, entry.origin.sequence_number};
  placed.file.details = {.key_metadata = entry.file.details.key_metadata};
  return placed;
}

class Sampler {
 public:
  Sampler(const analysis::TableAnalysis& analysis, std::span<const Column> columns,
          std::span<const Predicate> filters, const Resources& resources)
      : analysis_(analysis),
        stats_(analysis.stats),
        columns_(columns),
        probes_(filters.first(std::min(filters.size(), max_probes))),
        resources_(resources) {
    for (const Column& column : columns)
      fields_.push_back(path_to_field(analysis.metadata().current_schema().fields, column.field->id).value());
  }

  TableSample sample() && {
    choose_partitions();
    choose_row_sources();
    read_footers(read_manifests());
    read_rows();
    return std::move(sample_);
  }

 private:
  double importance(std::int64_t bytes, const std::function<bool(const Predicate&)>& touches) const {
    return static_cast<double>(bytes + 1) *
           (0.5 + static_cast<double>(std::ranges::count_if(probes_, touches)));
  }

  void choose_partitions() {
    PrioritySample<SampledPartition> chosen(max_sampled_partitions);
    for (std::uint32_t index = 0; index < stats_.partitions.size(); ++index) {
      const analysis::PartitionStats& partition = stats_.partitions[index];
      if (partition.data.records <= 0) continue;
      const auto touches = [&](const Predicate& filter) {
        return might_match(filter, analysis_.spec_of(partition), partition.key);
      };
      chosen.add(
          {index, 1, static_cast<double>(partition.data.bytes), static_cast<double>(partition.data.records)},
          importance(partition.data.bytes, touches), hash64(partition.key, partition.spec_id));
    }
    sample_.partitions = std::move(chosen).take();
    double bytes = 0;
    for (const auto [place, partition] : std::views::enumerate(sample_.partitions)) {
      place_of_partition_[partition.index] = place;
      bytes += partition.bytes;
    }
    sample_.file_bytes =
        std::max(static_cast<double>(analysis_.thresholds.target_file_bytes), bytes / max_sampled_files);
  }

  /// A partition's share of the sample follows the files that it would fill. Its places are evenly spread.
  void choose_row_sources() {
    std::vector<std::vector<const analysis::DataFileStats*>> files(sample_.partitions.size());
    for (const analysis::DataFileStats& file : stats_.data_files) {
      if (const auto found = place_of_partition_.find(file.partition);
          found != place_of_partition_.end() && file.records > 0)
        files[found->second].push_back(&file);
    }
    const auto files_filled = [&](const SampledPartition& partition) {
      return std::max(partition.bytes / sample_.file_bytes, 1.0);
    };
    const double all_filled =
        std::ranges::fold_left(sample_.partitions | std::views::transform(files_filled), 0.0, std::plus());
    const auto all_rows = static_cast<double>(std::min(max_sampled_rows, resources_.memory_bytes / kib / 2));
    for (const auto [index, partition] : std::views::enumerate(sample_.partitions)) {
      const double share = files_filled(partition) / all_filled;
      const double step = partition.rows / std::ceil(places * share);
      std::ranges::stable_sort(files[index], {}, &analysis::DataFileStats::sequence_number);
      for (double before = step / 2; const analysis::DataFileStats* file : files[index]) {
        const auto rows = static_cast<double>(file->records);
        const double hits = std::floor((before + rows) / step) - std::floor(before / step);
        before += rows;
        if (hits == 0) continue;
        place_of_source_[file->path] = sources_.size();
        sources_.push_back({static_cast<std::size_t>(index), to_whole(hits),
                            std::max(rows, step) / partition.rows * share * all_rows});
      }
    }
  }

  std::optional<ListedFile> list_file(const ManifestEntry& entry, std::size_t number, int spec_id) {
    const auto partition = place_of_partition_.find(stats_.data_files.at(number).partition);
    if (partition == place_of_partition_.end()) return std::nullopt;
    const ContentFile& file = entry.file;
    ListedFile listed{{partition->second,
                       sample_.partitions[partition->second].weight,
                       file.size_bytes,
                       {file.record_count},
                       {},
                       !analysis_.predates_layout.empty() && analysis_.predates_layout[number]},
                      1,
                      without_details(entry, spec_id),
                      count_row_groups(file)};
    for (const Column& column : columns_) {
      ValueRange& range = listed.file.whole.columns[column.field->id] =
          range_in_file(file, column.field->id, column.field->type);
      // Engines skip such a file for any comparison.
      if (analysis::has_only_nulls_and_nans(file, column.field->id)) range.may_have_values = false;
    }
    return listed;
  }

  std::vector<ListedFile> read_manifests() {
    const table::Table& table = analysis_.table;
    const std::vector<ManifestFile> manifests =
        table::read_manifests(table, *analysis_.snapshot(), Summaries::skip);
    const io::ReadAhead ahead = table::read_ahead(table, manifests);
    PrioritySample<ListedFile> chosen(max_sampled_files);
    for (const auto [index, manifest] : std::views::enumerate(manifests)) {
      check_cancelled();
      if (manifest.content != ManifestContent::data) continue;
      const PartitionSpec spec = table::spec_of(table, manifest);
      // `ManifestStats` lists the same files in the same order.
      std::size_t number = stats_.manifests.at(index).first_data_file;
      table::for_each_entry(table, manifest, spec, Details::read, [&](const ManifestEntry& entry) {
        if (!entry.origin.is_live() || entry.file.content != FileContent::data) return;
        auto listed = list_file(entry, number++, spec.id);
        if (!listed) return;
        const analysis::PathHash path = analysis::hash_path(entry.file.path);
        if (const auto source = place_of_source_.find(path); source != place_of_source_.end()) {
          sources_[source->second].placed = listed->placed;
          sources_[source->second].row_groups = listed->row_groups;
          for (const auto [id, bytes] : entry.file.details.column_sizes.value_or(ByColumn<std::int64_t>()))
            sample_.column_bytes[id] += static_cast<double>(std::max<std::int64_t>(bytes, 0));
        }
        const auto touches = [&](const Predicate& filter) {
          return might_match(filter, [&](const Predicate& test) {
            const auto found = listed->file.whole.columns.find(test.field_id);
            return found != listed->file.whole.columns.end() ? found->second : ValueRange{};
          });
        };
        const double weight = importance(entry.file.size_bytes, touches);
        chosen.add(*std::move(listed), weight, path);
      });
      resources_.events.progress("reading manifests", index + 1, manifests.size());
    }
    return std::move(chosen).take();
  }

  void read_footers(std::vector<ListedFile> listed) {
    const rows::Selection selection(analysis_.metadata().current_schema(), fields_);
    const auto read = [&](std::size_t i) {
      check_cancelled();
      SampledFile file = std::move(listed[i].file);
      file.weight *= listed[i].weight;
      if (listed[i].row_groups == 1) return file;
      const auto groups =
          rows::FileScan(analysis_.table, listed[i].placed, selection, no_deletes_).row_group_bounds();
      const std::int64_t stride =
          std::max<std::int64_t>(divide_up(std::ssize(groups), max_sampled_row_groups), 1);
      file.row_groups.append_range(groups | std::views::stride(stride));
      return file;
    };
    table::request_workers(analysis_.table, resources_.workers)
        .map_in_order(listed.size(), read,
                      [&](std::size_t, SampledFile file) { sample_.files.push_back(std::move(file)); });
  }

  void take_rows(const rows::Batch& batch, double rate, std::mt19937_64& random,
                 std::vector<std::vector<Value>>& values) const {
    std::vector<std::int64_t> taken;
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      if (unit_random(random()) <= rate) taken.push_back(row);
    }
    for (const auto [column, kept] : std::views::zip(columns_, values)) {
      const rows::ArrayPtr array = rows::field_values(fields_, batch, column.field->id);
      for (const std::int64_t row : taken) {
        Value& value = kept.emplace_back(rows::value_at(*array, row));
        if (const auto* text = std::get_if<std::string>(&value))
          value = std::string(first_code_points(*text, max_string_length));
      }
    }
  }

  std::vector<std::vector<Value>> read_source(std::size_t index, const rows::Selection& selection) const {
    const RowSource& source = sources_[index];
    const std::int64_t groups = std::min<std::int64_t>(source.row_groups, source.places);
    const std::int64_t rows_each = std::min(divide_up(source.placed.file.record_count, source.row_groups),
                                            source.places / groups * rows::max_rows_per_batch);
    const double rate = std::max(source.quota, 8.0) / static_cast<double>(groups * rows_each);
    // A fixed seed gives the same advice for the same table.
    std::mt19937_64 random(index);  // NOLINT(bugprone-random-generator-seed, cert-msc32-c, cert-msc51-cpp)
    std::vector<std::vector<Value>> values(columns_.size());
    for (std::int64_t group = 0; group < groups; ++group) {
      const auto part = static_cast<int>(((2 * group) + 1) * source.row_groups / (2 * groups));
      rows::FileScan scan(analysis_.table, source.placed, selection, no_deletes_, {part, source.row_groups});
      for (std::int64_t read = 0; read < rows_each;) {
        check_cancelled();
        const auto batch = scan.next();
        if (!batch) break;
        take_rows(*batch, rate, random, values);
        read += batch->rows;
      }
    }
    return values;
  }

  void read_rows() {
    const rows::Selection selection(analysis_.metadata().current_schema(), fields_);
    sample_.values.resize(columns_.size());
    resources_.workers.map_in_order(
        sources_.size(), [&](std::size_t i) { return read_source(i, selection); },
        [&](std::size_t i, std::vector<std::vector<Value>> values) {
          SampledPartition& partition = sample_.partitions[sources_[i].partition];
          if (partition.end_row == 0)
            partition.first_row = static_cast<std::uint32_t>(sample_.values.front().size());
          for (const auto [all, more] : std::views::zip(sample_.values, values))
            all.append_range(std::views::as_rvalue(more));
          partition.end_row = static_cast<std::uint32_t>(sample_.values.front().size());
          resources_.events.progress("sampling", i + 1, sources_.size());
        });
  }

  const analysis::TableAnalysis& analysis_;
  const analysis::ManifestStats& stats_;
  std::span<const Column> columns_;
  std::span<const Predicate> probes_;
  const Resources& resources_;
  std::vector<Field> fields_;
  const Positions no_deletes_;

  TableSample sample_;
  std::unordered_map<std::uint32_t, std::size_t> place_of_partition_;
  std::vector<RowSource> sources_;
  std::unordered_map<analysis::PathHash, std::size_t> place_of_source_;
};

}  // namespace

TableSample sample_table(const analysis::TableAnalysis& analysis, std::span<const Column> columns,
                         std::span<const Predicate> filters, const Resources& resources) {
  return Sampler(analysis, columns, filters, resources).sample();
}

}  // namespace icekeel::layout
