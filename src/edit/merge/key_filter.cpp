#include "edit/merge/key_filter.h"

#include <arrow/array.h>

#include <algorithm>

#include "rows/audit.h"
#include "rows/values.h"

namespace icekeel::edit {

KeyFilter::KeyFilter(const Schema& schema, const std::vector<int>& key_ids, std::size_t max_values)
    : schema_(schema), max_values_(max_values) {
  for (const int id : key_ids)
    columns_.push_back({.field = find_column(schema, id)->field, .values = std::vector<Value>()});
}

void KeyFilter::add(const rows::Batch& rows) {
  for (KeyColumn& column : columns_) {
    const rows::ArrayPtr values = rows::field_values(schema_.fields, rows, column.field->id);
    column.has_null = column.has_null || values->null_count() > 0;
    const rows::Extent extent = rows::extent_of(*values);
    if (is_null(extent.least)) continue;
    if (is_null(column.least) || sql_order(extent.least, column.least) < 0) column.least = extent.least;
    if (is_null(column.greatest) || sql_order(extent.greatest, column.greatest) > 0)
      column.greatest = extent.greatest;
    for (std::int64_t row = 0; row < rows.rows && column.values; ++row) {
      Value value = rows::value_at(*values, row);
      if (!is_null(value) && (column.values->empty() || column.values->back() != value))
        column.values->push_back(std::move(value));
      if (column.values->size() > max_values_) column.values.reset();
    }
  }
}

Predicate KeyFilter::test_of(const KeyColumn& column, bool lists_values) {
  const auto test = [&](Test kind, std::vector<Value> values = {}) {
    return column_test(kind, column.field->id, column.field->type, std::move(values));
  };
  std::vector<Predicate> ways;
  if (column.has_null) ways.push_back(test(Test::is_null));
  if (!is_null(column.least)) {
    ways.push_back(lists_values ? test(Test::in, *column.values)
                                : all_of({test(Test::greater_equal, {column.least}),
                                          test(Test::less_equal, {column.greatest})}));
  }
  return any_of(std::move(ways));
}

Predicate KeyFilter::by_range() const {
  std::vector<Predicate> terms;
  for (const KeyColumn& column : columns_) terms.push_back(test_of(column, /*lists_values=*/false));
  return all_of(std::move(terms));
}

Predicate KeyFilter::by_values(const TableMetadata& table, std::int64_t files) const {
  // Each value of a partition's source is transformed again for each file.
  constexpr std::int64_t max_transforms = 5'000'000;
  std::vector<Predicate> terms;
  for (const KeyColumn& column : columns_) {
    const auto is_source = [&](const PartitionSpec& spec) {
      return std::ranges::any_of(spec.fields, [&](const PartitionField& field) {
        return field.source_ids.at(0) == column.field->id;
      });
    };
    terms.push_back(
        test_of(column, column.values && (std::ranges::none_of(table.specs, is_source) ||
                                          files < max_transforms / (std::ssize(*column.values) + 1))));
  }
  return all_of(std::move(terms));
}

}  // namespace icekeel::edit
