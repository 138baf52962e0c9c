#include "analysis/bounds.h"

#include <algorithm>
#include <set>

#include "analysis/digest.h"
#include "analysis/sort_ranges.h"
#include "format/filter/parser.h"
#include "format/filter/pruning.h"
#include "format/json/json_writers.h"
#include "table/manifests.h"

namespace icekeel::analysis {
namespace {

struct FileBounds {
  PathHash path = no_path;
  bool is_within_where = true;
  bool is_in_other_order = false;
  bool predates_layout = false;
  SortRange range;
};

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

/// A file with one row group gains nothing from a new order within it, unless it has no bounds at all.
bool predates(const table::Layout& layout, const ManifestEntry& entry, int format_version) {
  const ContentFile& file = entry.file;
  const bool has_row_groups = file.details.split_offsets && file.details.split_offsets->size() > 1;
  return format_version > 1 &&
         entry.origin.file_sequence_number.value_or(0) <= layout.since_sequence_number &&
         (!layout.bloom_columns.empty() || has_row_groups || !file.has_bounds);
}

}  // namespace

void analyze_bounds(TableAnalysis& analysis, Workers& workers) {
  const Predicate where = where_of(analysis);
  const SortRangeReader order(analysis);
  const std::optional<table::Layout>& layout = analysis.layout;
  const std::vector<DataFileStats>& files = analysis.stats.data_files;
  const std::set<int> other_orders = other_order_ids(analysis.metadata());
  if (files.empty() ||
      (!order.has_order() && !layout && other_orders.empty() && analysis.compact.where.empty()))
    return;
  if (!other_orders.empty()) analysis.in_other_order.resize(files.size());
  if (layout) analysis.predates_layout.resize(files.size());
  SortRanges ranges(order.has_order() ? files.size() : 0);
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
                       other_orders.contains(entry.file.sort_order_id.value_or(0)),
                       layout && predates(*layout, entry, analysis.metadata().format_version),
                       order.has_order() ? order.read(entry.file) : SortRange{}});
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
      if (file.predates_layout) analysis.predates_layout[place] = true;
      if (order.has_order()) ranges.set(place, file.range);
      ++place;
    }
  });
  if (order.has_order()) std::move(ranges).rank(analysis);
}

}  // namespace icekeel::analysis
