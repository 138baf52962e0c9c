#include "maintain/compact/rewrite/rewrite.h"
#include "rows/audit.h"
#include "rows/values.h"

namespace icekeel::maintain {
namespace {

void widen(rows::ZColumn& column, const Value& least, const Value& greatest) {
  if (is_null(least)) return;
  if (is_null(column.least) || std::is_lt(compare(least, column.least))) column.least = least;
  if (std::is_gt(compare(greatest, column.greatest))) column.greatest = greatest;
}

/// Reads the columns once beforehand, for their ranges.
std::vector<rows::ZColumn> measure_columns(const RewriteInputs& inputs, const RewriteSettings& settings) {
  std::vector<rows::ZColumn> columns;
  std::vector<Field> fields;
  for (const SortField& field : settings.order.fields) {
    columns.push_back({.field_id = field.source_ids.at(0)});
    fields.push_back(path_to_field(settings.schema().fields, columns.back().field_id).value());
  }
  const std::vector<rows::ZColumn> columns_without_ranges = columns;
  const rows::Selection selection(settings.schema(), fields);
  const io::ReadAhead ahead = table::read_ahead(settings.table, inputs.tasks);
  const auto measure = [&](std::size_t i) {
    std::vector<rows::ZColumn> measured = columns_without_ranges;
    rows::FileScan scan(settings.table, inputs.tasks[i].data, selection, inputs.dead[i]);
    while (const auto batch = scan.next()) {
      for (rows::ZColumn& column : measured) {
        const rows::Extent extent = rows::extent_of(*rows::field_values(fields, *batch, column.field_id));
        widen(column, extent.least, extent.greatest);
      }
    }
    return measured;
  };
  settings.workers.map_in_order(inputs.tasks.size(), measure,
                                [&](std::size_t, const std::vector<rows::ZColumn>& measured) {
                                  for (std::size_t i = 0; i < columns.size(); ++i)
                                    widen(columns[i], measured[i].least, measured[i].greatest);
                                });
  return columns;
}

}  // namespace

rows::KeyMaker sort_key_maker(SortOrder first, const RewriteInputs& inputs, const RewriteSettings& settings) {
  if (settings.options.strategy == policy::Strategy::zorder) {
    const rows::KeyMaker keys = rows::zorder_keys(measure_columns(inputs, settings), settings.schema());
    return first.fields.empty() ? keys : rows::chained_keys(rows::sort_keys(first, settings.schema()), keys);
  }
  if (!settings.cuts.empty()) {
    const rows::KeyMaker keys = rows::chained_keys(rows::leaf_keys(settings.cuts, settings.schema()),
                                                   rows::sort_keys(settings.order, settings.schema()));
    return first.fields.empty() ? keys : rows::chained_keys(rows::sort_keys(first, settings.schema()), keys);
  }
  first.fields.append_range(settings.order.fields);
  return first.fields.empty() ? rows::KeyMaker() : rows::sort_keys(first, settings.schema());
}

}  // namespace icekeel::maintain
