#include "rows/nested.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include "base/error.h"
#include "rows/arrow_status.h"

namespace icekeel::rows {

BufferPtr validity_of(const arrow::Array& array) {
  if (array.null_count() == 0) return nullptr;
  if (array.offset() == 0) return array.null_bitmap();
  return checked(arrow::internal::CopyBitmap(arrow::default_memory_pool(), array.null_bitmap_data(),
                                             array.offset(), array.length()));
}

ArrayPtr null_where(const ArrayPtr& values, const std::function<bool(std::int64_t row)>& is_null) {
  std::vector<std::uint8_t> validity(arrow::bit_util::BytesForBits(values->offset() + values->length()));
  std::int64_t nulls = 0;
  for (std::int64_t row = 0; row < values->length(); ++row) {
    const bool is_kept = values->IsValid(row) && !is_null(row);
    arrow::bit_util::SetBitTo(validity.data(), values->offset() + row, is_kept);
    nulls += is_kept ? 0 : 1;
  }
  if (nulls == values->null_count()) return values;
  const auto data = values->data()->Copy();
  data->buffers[0] = arrow::Buffer::FromVector(std::move(validity));
  data->null_count = nulls;
  return arrow::MakeArray(data);
}

ArrayPtr make_struct(const std::vector<std::string>& names, const std::vector<ArrayPtr>& fields,
                     std::int64_t rows, BufferPtr validity) {
  arrow::FieldVector declared;
  for (std::size_t i = 0; i < fields.size(); ++i)
    declared.push_back(arrow::field(names[i], fields[i]->type()));
  return std::make_shared<arrow::StructArray>(arrow::struct_(declared), rows, fields, std::move(validity));
}

ArrayPtr make_repeated(BufferPtr offsets, const std::vector<ArrayPtr>& children, std::int64_t rows,
                       BufferPtr validity) {
  if (children.size() == 1) {
    return std::make_shared<arrow::ListArray>(arrow::list(arrow::field("element", children[0]->type())), rows,
                                              std::move(offsets), children[0], std::move(validity));
  }
  if (children[0]->null_count() != 0) fail_invalid("a map has a null key");
  if (children[0]->length() != children[1]->length()) fail_invalid("a map has not as many keys as values");
  return std::make_shared<arrow::MapArray>(arrow::map(children[0]->type(), children[1]->type()), rows,
                                           std::move(offsets), children[0], children[1], std::move(validity));
}

std::vector<ArrayPtr> repeated_children(const arrow::Array& array) {
  const ArrayPtr& values = static_cast<const arrow::ListArray&>(array).values();
  if (array.type_id() != arrow::Type::MAP) return {values};
  return static_cast<const arrow::StructArray&>(*values).fields();
}

ArrayPtr with_repeated_children(const arrow::Array& array, const std::vector<ArrayPtr>& children) {
  const BufferPtr& offsets = array.data()->buffers[1];
  return make_repeated(arrow::SliceBuffer(offsets, array.offset() * std::int64_t{sizeof(std::int32_t)}),
                       children, array.length(), validity_of(array));
}

}  // namespace icekeel::rows
