#include "analysis/bounds.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "analysis/digest.h"
#include "format/filter/parser.h"
#include "format/filter/pruning.h"
#include "format/json/json_writers.h"
#include "format/values/transform_sources.h"
#include "table/manifests.h"

namespace icekeel::analysis {
namespace {

/// A file's bounds on the first sort field; null if unknown.
struct SortRange {
  Value lower;
  Value upper;
};

struct FileBounds {
  PathHash path = no_path;
  bool is_within_where = true;
  bool is_in_other_order = false;
  SortRange range;
};

/// The sort ranges of all the data files, packed into a fifth of the memory that they would need as `Value`s.
class PackedRanges {
 public:
  explicit PackedRanges(std::size_t files) : places_(files) {}

  void set(std::size_t file, const SortRange& range) {
    const std::size_t start = bytes_.size();
    append_to_key(bytes_, range.lower);
    append_to_key(bytes_, range.upper);
    places_[file] = {start, bytes_.size() - start};
  }

  SortRange at(std::size_t file) const {
    const auto [start, length] = places_[file];
    if (length == 0) return {};
    std::vector<Value> values = decode_key(std::string_view(bytes_).substr(start, length));
    return {std::move(values[0]), std::move(values[1])};
  }

 private:
  std::string bytes_;
  std::vector<std::pair<std::size_t, std::size_t>> places_;
};

const SortField* first_sort_field(const TableMetadata& metadata) {
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  if (order == nullptr || order->fields.empty()) return nullptr;
  const SortField& field = order->fields.front();
  const bool keeps_order =
      field.transform.kind != TransformKind::bucket && field.transform.kind < TransformKind::always_null;
  return keeps_order && find_column(metadata.current_schema(), field.source_ids.at(0)) ? &field : nullptr;
}

/// The ids of sort orders that do not begin with the current order. Zero is left out, since Spark gives that
/// id to sorted files too.
std::set<int> other_order_ids(const TableMetadata& metadata) {
  const SortOrder* own = metadata.find_sort_order(metadata.default_sort_order_id);
  std::set<int> ids;
  if (own == nullptr || !can_sort_by(*own, metadata.current_schema())) return ids;
  for (SortOrder order : metadata.sort_orders) {
    if (order.fields.size() > own->fields.size()) order.fields.resize(own->fields.size());
    if (!order.fields.empty() && !same_fields(order, *own)) ids.insert(order.id);
  }
  return ids;
}

void read_range(const ContentFile& file, const SortField& field, const Type& type, SortRange& bounds) {
  const std::string* lower = find_statistic(file.details.lower_bounds, field.source_ids[0]);
  const std::string* upper = find_statistic(file.details.upper_bounds, field.source_ids[0]);
  if (lower == nullptr || upper == nullptr || type.kind == TypeKind::uuid) return;
  const auto low = decode_value(type, *lower);
  const auto high = decode_value(type, *upper);
  if (!low || !high || is_nan(*low) || is_nan(*high)) return;
  bounds.lower = apply_transform(field.transform, type, *low);
  bounds.upper = apply_transform(field.transform, type, *high);
  // An upper bound may have been truncated and rounded up, which must not make sorted files seem to overlap.
  if (auto* text = std::get_if<std::string>(&bounds.upper);
      text != nullptr && !text->empty() && text->back() != 0)
    --text->back();
}

Predicate where_of(const TableAnalysis& analysis) {
  if (analysis.compact.where.empty()) return {};
  return with_context("--where", [&] {
    Predicate filter = parse_filter(analysis.compact.where, analysis.metadata().current_schema());
    for_each_test(filter, [](const Predicate& term) {
      if (term.test != Test::opaque) return;
      throw Error(ErrorKind::usage, fmt::format("'{}' cannot be used to select files", term.sql),
                  "Compare columns directly with constants.");
    });
    return filter;
  });
}

void mark_overlaps(const PackedRanges& packed, TableAnalysis& analysis) {
  const std::vector<DataFileStats>& files = analysis.stats.data_files;
  const auto partition_of = [&](std::uint32_t file) { return files[file].partition; };
  std::vector<std::uint32_t> order(files.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, partition_of);
  analysis.overlapping.resize(files.size());
  analysis.sort_ranks.resize(files.size());
  std::uint32_t rank = 0;
  const auto are_together = [&](std::uint32_t a, std::uint32_t b) {
    return partition_of(a) == partition_of(b);
  };
  for (const auto partition : std::views::chunk_by(order, are_together)) {
    using Ranged = std::pair<std::uint32_t, SortRange>;
    std::vector<Ranged> ranges;
    for (const std::uint32_t file : partition) ranges.emplace_back(file, packed.at(file));
    std::ranges::stable_sort(ranges, [](const Ranged& a, const Ranged& b) {
      const auto by_lower = compare(a.second.lower, b.second.lower);
      return std::is_lt(std::is_eq(by_lower) ? compare(a.second.upper, b.second.upper) : by_lower);
    });
    const Ranged* furthest = nullptr;
    for (const Ranged& ranged : ranges) {
      const auto& [file, range] = ranged;
      analysis.sort_ranks[file] = rank++;
      if (is_null(range.lower)) continue;
      // Files that share only a boundary value do not count as overlapping.
      if (furthest != nullptr && std::is_lt(compare(range.lower, furthest->second.upper))) {
        analysis.overlapping[file] = true;
        analysis.overlapping[furthest->first] = true;
      }
      if (furthest == nullptr || std::is_gt(compare(range.upper, furthest->second.upper))) furthest = &ranged;
    }
  }
}

}  // namespace

void analyze_bounds(TableAnalysis& analysis, Workers& workers) {
  const Predicate where = where_of(analysis);
  const SortField* field = first_sort_field(analysis.metadata());
  const std::vector<DataFileStats>& files = analysis.stats.data_files;
  const std::set<int> other_orders = other_order_ids(analysis.metadata());
  if (files.empty() || (field == nullptr && other_orders.empty() && analysis.compact.where.empty())) return;
  if (!other_orders.empty()) analysis.in_other_order.resize(files.size());
  const Type type = field != nullptr
                        ? find_column(analysis.metadata().current_schema(), field->source_ids[0])->field->type
                        : Type{};
  // A sort field whose transform does not fit its column's type is ignored.
  if (field != nullptr && !can_transform(field->transform, type)) field = nullptr;

  PackedRanges ranges(field != nullptr ? files.size() : 0);
  if (!analysis.compact.where.empty()) analysis.within_where.assign(files.size(), true);
  const std::vector<ManifestFile> manifests =
      table::read_manifests(analysis.table, *analysis.snapshot(), Summaries::skip);
  const auto read = [&](std::size_t i) {
    std::vector<FileBounds> found;
    if (manifests[i].content != ManifestContent::data) return found;
    const PartitionSpec spec = table::spec_of(analysis.table, manifests[i]);
    table::for_each_entry(analysis.table, manifests[i], spec, Details::read, [&](const ManifestEntry& entry) {
      if (!entry.origin.is_live() || entry.file.content != FileContent::data) return;
      found.push_back({hash_path(entry.file.path),
                       might_match(where, spec, entry.file.partition) && might_match(where, entry.file),
                       other_orders.contains(entry.file.sort_order_id.value_or(0))});
      if (field != nullptr) read_range(entry.file, *field, type, found.back().range);
    });
    return found;
  };
  const io::ReadAhead ahead = table::read_ahead(analysis.table, manifests);
  workers.map_in_order(manifests.size(), read, [&](std::size_t i, const std::vector<FileBounds>& found) {
    // `ManifestStats` lists the same files in the same order.
    for (std::size_t place = analysis.stats.manifests.at(i).first_data_file; const FileBounds& file : found) {
      if (place >= files.size() || files[place].path != file.path)
        fail_invalid("the manifest {} has changed since it was cached; pass --no-cache", manifests[i].path);
      if (!file.is_within_where) analysis.within_where[place] = false;
      if (file.is_in_other_order) analysis.in_other_order[place] = true;
      if (field != nullptr) ranges.set(place, file.range);
      ++place;
    }
  });
  if (field != nullptr) mark_overlaps(ranges, analysis);
}

}  // namespace icekeel::analysis
