#include "health/bounds.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "format/filter/parser.h"
#include "format/filter/pruning.h"
#include "format/transform_sources.h"
#include "health/census/digest.h"
#include "table/manifests.h"

namespace icekeel {
namespace {

struct FileBounds {
  PathHash path = no_path;
  bool is_within_where = true;
  /// Of the first sort field; null if unknown.
  Value lower;
  Value upper;
};

const SortField* first_sort_field(const TableMetadata& metadata) {
  const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id);
  if (order == nullptr || order->fields.empty()) return nullptr;
  const SortField& field = order->fields.front();
  const bool keeps_order =
      field.transform.kind != TransformKind::bucket && field.transform.kind < TransformKind::always_null;
  return keeps_order && find_column(metadata.current_schema(), field.source_ids.at(0)) ? &field : nullptr;
}

void read_range(const ContentFile& file, const SortField& field, const Type& type, FileBounds& bounds) {
  const std::string* lower = find_statistic(file.details.lower_bounds, field.source_ids[0]);
  const std::string* upper = find_statistic(file.details.upper_bounds, field.source_ids[0]);
  if (lower == nullptr || upper == nullptr || type.kind == TypeKind::uuid) return;
  const auto low = decode_value(type, *lower);
  const auto high = decode_value(type, *upper);
  if (!low || !high || is_nan(*low) || is_nan(*high)) return;
  bounds.lower = apply_transform(field.transform, type, *low);
  bounds.upper = apply_transform(field.transform, type, *high);
  // It may have been cut short and rounded up, and sorted files must not seem to overlap for that.
  if (auto* text = std::get_if<std::string>(&bounds.upper);
      text != nullptr && !text->empty() && text->back() != 0)
    --text->back();
}

Predicate where_of(const Survey& survey) {
  if (survey.compact.where.empty()) return {};
  return with_context("--where", [&] {
    Predicate filter = parse_filter(survey.compact.where, survey.metadata().current_schema());
    for_each_test(filter, [](const Predicate& term) {
      if (term.test != Test::opaque) return;
      throw Error(ErrorKind::usage, fmt::format("'{}' cannot choose files", term.sql),
                  "Compare columns directly with constants.");
    });
    return filter;
  });
}

void mark_overlaps(const std::vector<FileBounds>& bounds, Survey& survey) {
  const std::vector<CensusDataFile>& files = survey.census.data_files;
  std::vector<std::uint32_t> order(files.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, [&](std::uint32_t a, std::uint32_t b) {
    if (files[a].partition != files[b].partition) return files[a].partition < files[b].partition;
    const auto by_lower = compare(bounds[a].lower, bounds[b].lower);
    return std::is_lt(std::is_eq(by_lower) ? compare(bounds[a].upper, bounds[b].upper) : by_lower);
  });
  survey.overlapping.resize(files.size());
  survey.sort_ranks.resize(files.size());
  std::optional<std::uint32_t> furthest;
  for (std::uint32_t rank = 0; const std::uint32_t file : order) {
    survey.sort_ranks[file] = rank++;
    if (is_null(bounds[file].lower)) continue;
    if (furthest && files[*furthest].partition != files[file].partition) furthest.reset();
    // Files that only share the value at which they meet are in order.
    if (furthest && std::is_lt(compare(bounds[file].lower, bounds[*furthest].upper))) {
      survey.overlapping[file] = true;
      survey.overlapping[*furthest] = true;
    }
    if (!furthest || std::is_gt(compare(bounds[file].upper, bounds[*furthest].upper))) furthest = file;
  }
}

}  // namespace

void survey_bounds(Survey& survey, Workers& workers) {
  const Predicate where = where_of(survey);
  const SortField* field = first_sort_field(survey.metadata());
  const std::vector<CensusDataFile>& files = survey.census.data_files;
  if (files.empty() || (field == nullptr && survey.compact.where.empty())) return;
  const Type type = field != nullptr
                        ? find_column(survey.metadata().current_schema(), field->source_ids[0])->field->type
                        : Type{};
  // An order that cannot apply to its column says nothing of the files.
  if (field != nullptr && !can_transform(field->transform, type)) field = nullptr;

  std::unordered_map<PathHash, std::size_t> places;
  for (std::size_t i = 0; i < files.size(); ++i) places.emplace(files[i].path, i);
  std::vector<FileBounds> bounds(files.size());
  const std::vector<ManifestFile> manifests =
      read_manifests(survey.table, *survey.snapshot(), Summaries::skip);
  const auto read = [&](std::size_t i) {
    std::vector<FileBounds> found;
    if (manifests[i].content != ManifestContent::data) return found;
    const PartitionSpec spec = spec_of(survey.table, manifests[i]);
    for_each_entry(survey.table, manifests[i], spec, Details::read, [&](const ManifestEntry& entry) {
      if (!entry.origin.is_live()) return;
      found.push_back({hash_path(entry.file.path),
                       might_match(where, spec, entry.file.partition) && might_match(where, entry.file)});
      if (field != nullptr) read_range(entry.file, *field, type, found.back());
    });
    return found;
  };
  const ReadAhead ahead = read_ahead(survey.table, manifests);
  workers.map_in_order(manifests.size(), read, [&](std::size_t, std::vector<FileBounds> found) {
    for (FileBounds& file : found) {
      if (const auto place = places.find(file.path); place != places.end())
        bounds[place->second] = std::move(file);
    }
  });
  for (std::size_t i = 0; i < files.size() && !survey.compact.where.empty(); ++i)
    survey.within_where.push_back(bounds[i].is_within_where);
  if (field != nullptr) mark_overlaps(bounds, survey);
}

}  // namespace icekeel
