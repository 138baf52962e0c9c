#include "verify/diff/snapshot_rows.h"

#include <utility>

#include "format/metadata_columns.h"
#include "rows/values.h"

namespace icekeel::verify {

rows::RowDiff diff_rows(const table::Table& table, FileDiff& files, const Schema& schema,
                        std::vector<Field> keys, const Resources& resources) {
  rows::RowSides sides;
  for (std::size_t side = 0; side < 2; ++side)
    sides[side] = rows::live_rows(table, *files[side].reader, files[side].tasks, resources.workers);
  return {table, std::move(sides), schema, {std::move(keys), /*uses_row_ids=*/true}, resources};
}

std::vector<Field> diff_columns(const TableMetadata& table, const Schema& schema) {
  std::vector<Field> fields = {{.id = row_spec_id, .name = "_change", .type = {.kind = TypeKind::string}}};
  if (table.format_version > 2) fields.push_back(lineage_columns().front());
  fields.append_range(schema.fields);
  return fields;
}

rows::RowDiff::Label diff_label(const TableMetadata& table) {
  return [has_row_ids = table.format_version > 2](rows::Batch batch, rows::RowChange change,
                                                  const rows::FileRows&) {
    constexpr std::array names = {"delete", "insert", "update_before", "update_after"};
    const std::string name = names.at(std::to_underlying(change));
    rows::Batch shown{{rows::repeated({.kind = TypeKind::string}, name, batch.rows)}, batch.rows};
    if (has_row_ids) shown.columns.push_back(batch.columns.back());
    batch.columns.pop_back();
    shown.columns.append_range(batch.columns);
    return shown;
  };
}

}  // namespace icekeel::verify
