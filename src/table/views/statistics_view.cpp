#include <map>

#include "base/json/json.h"
#include "table/manifests.h"
#include "table/views/producers.h"

namespace icekeel::table {
namespace {

/// The totals of one column. A total is unknown once any file lacks that statistic.
struct ColumnTotals {
  std::optional<std::int64_t> bytes = 0;
  std::optional<std::int64_t> values = 0;
  std::optional<std::int64_t> nulls = 0;
  std::int64_t files_without = 0;
  std::optional<Value> lower;
  std::optional<Value> upper;
  bool lacks_bounds = false;

  void add(const ColumnTotals& other) {
    for (const auto count : {&ColumnTotals::bytes, &ColumnTotals::values, &ColumnTotals::nulls}) {
      std::int64_t sum = 0;
      const bool is_known =
          this->*count && other.*count && !__builtin_add_overflow(*(this->*count), *(other.*count), &sum);
      this->*count = is_known ? std::optional(sum) : std::nullopt;
    }
    files_without += other.files_without;
    lacks_bounds = lacks_bounds || other.lacks_bounds;
    if (other.lower && (!lower || std::is_lt(compare(*other.lower, *lower)))) lower = other.lower;
    if (other.upper && (!upper || std::is_gt(compare(*other.upper, *upper)))) upper = other.upper;
  }
};

ColumnTotals totals_of(const FileDetails& details, const Field& field) {
  const auto count = [&](const auto& statistics) {
    const std::int64_t* found = find_statistic(statistics, field.id);
    return found != nullptr ? std::optional(*found) : std::nullopt;
  };
  const auto bound = [&](const auto& bounds) {
    const std::string* bytes = find_statistic(bounds, field.id);
    return bytes != nullptr ? decode_value(field.type, *bytes) : std::nullopt;
  };
  ColumnTotals totals{.bytes = count(details.column_sizes),
                      .values = count(details.value_counts),
                      .nulls = count(details.null_value_counts),
                      .lower = bound(details.lower_bounds),
                      .upper = bound(details.upper_bounds)};
  const bool is_all_null = totals.values && totals.values == totals.nulls;
  totals.lacks_bounds = !is_all_null && (!totals.lower || !totals.upper);
  totals.files_without = totals.lacks_bounds || !totals.values ? 1 : 0;
  return totals;
}

}  // namespace

void produce_column_statistics(const ViewRequest& request, const RowSink& sink) {
  if (request.snapshot == nullptr) return;
  std::vector<Column> columns = all_columns(request.schema());
  std::erase_if(columns, [](const Column& column) { return column.field->type.is_nested(); });
  std::vector<ManifestFile> manifests = read_manifests(request.table, *request.snapshot, Summaries::skip);
  std::erase_if(manifests,
                [](const ManifestFile& manifest) { return manifest.content != ManifestContent::data; });
  const io::ReadAhead ahead = read_ahead(request.table, manifests);
  const auto total_one = [&](std::size_t m) {
    std::vector<ColumnTotals> part(columns.size());
    for_each_entry(request.table, manifests[m], spec_of(request.table, manifests[m]), Details::read,
                   [&](const ManifestEntry& entry) {
                     for (std::size_t i = 0; entry.origin.is_live() && i < columns.size(); ++i)
                       part[i].add(totals_of(entry.file.details, *columns[i].field));
                   });
    return part;
  };
  std::vector<ColumnTotals> totals(columns.size());
  request.workers.map_in_order(manifests.size(), total_one,
                               [&](std::size_t m, const std::vector<ColumnTotals>& part) {
                                 request.events.progress("manifests", m + 1, manifests.size());
                                 for (std::size_t i = 0; i < part.size(); ++i) totals[i].add(part[i]);
                               });
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto bound = [&](const std::optional<Value>& value) {
      return value && !totals[i].lacks_bounds ? to_json(columns[i].field->type, *value) : Json();
    };
    sink({{"column", columns[i].name()},
          {"column_size", or_null(totals[i].bytes)},
          {"value_count", or_null(totals[i].values)},
          {"null_value_count", or_null(totals[i].nulls)},
          {"lower_bound", bound(totals[i].lower)},
          {"upper_bound", bound(totals[i].upper)},
          {"files_without_statistics", totals[i].files_without}});
  }
}

}  // namespace icekeel::table
