#include "rows/batch.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <cassert>
#include <numeric>

#include "rows/arrow_status.h"
#include "rows/nested.h"

namespace icekeel::rows {
namespace {

bool has_dictionary(const arrow::ArrayData& data) {
  return data.dictionary ||
         std::ranges::any_of(data.child_data, [](const auto& child) { return has_dictionary(*child); });
}

}  // namespace

bool is_rectangular(const Batch& batch) {
  return std::ranges::all_of(batch.columns,
                             [&](const ArrayPtr& column) { return column->length() == batch.rows; });
}

Batch slice(const Batch& batch, std::int64_t first, std::int64_t count) {
  assert(is_rectangular(batch) && first >= 0 && count >= 0 && first + count <= batch.rows);
  Batch part{.rows = count};
  for (const ArrayPtr& column : batch.columns) part.columns.push_back(column->Slice(first, count));
  return part;
}

ArrayPtr take(const ArrayPtr& array, std::span<const std::int32_t> indexes) {
  if (indexes.empty()) return array->Slice(0, 0);
  const arrow::Int32Array wrapped(std::ssize(indexes), arrow::Buffer::Wrap(indexes.data(), indexes.size()));
  return checked(arrow::compute::Take(*array, wrapped));
}

Batch take(const Batch& batch, std::span<const std::int32_t> indexes) {
  assert(is_rectangular(batch));
  Batch taken{.rows = std::ssize(indexes)};
  for (const ArrayPtr& column : batch.columns) taken.columns.push_back(take(column, indexes));
  return taken;
}

std::vector<std::int32_t> every_row(const Batch& batch) {
  std::vector<std::int32_t> rows(batch.rows);
  std::ranges::iota(rows, 0);
  return rows;
}

ArrayPtr without_dictionary(const ArrayPtr& array) {
  if (!has_dictionary(*array->data())) return array;
  if (array->type_id() == arrow::Type::DICTIONARY) {
    const auto& encoded = static_cast<const arrow::DictionaryArray&>(*array);
    return checked(arrow::compute::Take(*encoded.dictionary(), *encoded.indices()));
  }
  const bool is_struct = array->type_id() == arrow::Type::STRUCT;
  std::vector<ArrayPtr> children =
      is_struct ? static_cast<const arrow::StructArray&>(*array).fields() : repeated_children(*array);
  std::ranges::transform(children, children.begin(), without_dictionary);
  if (!is_struct) return with_repeated_children(*array, children);
  std::vector<std::string> names;
  for (const auto& field : array->type()->fields()) names.push_back(field->name());
  return make_struct(names, children, array->length(), validity_of(*array));
}

Batch concatenate(std::span<const Batch> batches) {
  assert(!batches.empty() && std::ranges::all_of(batches, is_rectangular));
  Batch whole;
  for (const Batch& batch : batches) whole.rows += batch.rows;
  for (std::size_t i = 0; i < batches.front().columns.size(); ++i) {
    std::vector<ArrayPtr> pieces;
    for (const Batch& batch : batches) pieces.push_back(without_dictionary(batch.columns[i]));
    whole.columns.push_back(checked(arrow::Concatenate(pieces)));
  }
  return whole;
}

std::size_t memory_bytes(const Batch& batch) {
  std::size_t bytes = 0;
  for (const ArrayPtr& column : batch.columns) bytes += arrow::util::TotalBufferSize(*column);
  return bytes;
}

}  // namespace icekeel::rows
