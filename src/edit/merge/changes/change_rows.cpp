#include "edit/merge/changes/change_rows.h"

#include <arrow/array.h>
#include <arrow/buffer.h>

#include "base/bytes.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

rows::Batch with_notes(input::InputRows rows, const rows::RowMask& is_delete, rows::ArrayPtr orders) {
  rows::Batch batch = std::move(rows.batch);
  const auto add = [&](std::vector<std::int64_t> values) {
    batch.columns.push_back(
        std::make_shared<arrow::Int64Array>(batch.rows, arrow::Buffer::FromVector(std::move(values))));
  };
  add({is_delete.begin(), is_delete.end()});
  add(std::vector(batch.rows, static_cast<std::int64_t>(rows.input)));
  add(std::move(rows.places));
  add(std::move(rows.lacking));
  const rows::ArrayPtr nothing = rows::repeated({.kind = TypeKind::binary}, std::string(), batch.rows);
  batch.columns.append_range(std::array{std::move(orders), nothing, nothing});
  return batch;
}

}  // namespace

ChangeRows::ChangeRows(rows::Batch noted) : batch_(std::move(noted)) {
  for (std::size_t i = 0; i < numbers_.size(); ++i)
    numbers_[i] =
        batch_.columns[index_of(static_cast<ChangeNote>(i), batch_)]->data()->GetValues<std::int64_t>(1);
}

ChangeRows::ChangeRows(input::InputRows rows, const rows::RowMask& is_delete, rows::ArrayPtr orders)
    : ChangeRows(with_notes(std::move(rows), is_delete, std::move(orders))) {}

rows::Batch ChangeRows::columns(std::size_t count) const {
  return {{std::from_range, std::span(batch_.columns).first(count)}, batch_.rows};
}

std::string_view ChangeRows::bytes(ChangeNote note, std::int64_t row) const {
  return static_cast<const arrow::BinaryArray&>(*batch_.columns[index_of(note, batch_)]).GetView(row);
}

std::vector<std::uint32_t> ChangeRows::filled(std::int64_t row) const {
  std::vector<std::uint32_t> indexes;
  for (ByteReader reader(bytes(ChangeNote::filled, row)); !reader.at_end();)
    indexes.push_back(reader.take<std::uint32_t>());
  return indexes;
}

std::string ChangeRows::describe(std::int64_t row, const input::Feed& feed) const {
  return feed.describe(number(ChangeNote::input, row), number(ChangeNote::place, row));
}

}  // namespace icekeel::edit
