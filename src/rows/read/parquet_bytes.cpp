#include "rows/read/parquet_bytes.h"

#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "rows/arrow_status.h"

namespace icekeel {

ArrayPtr read_byte_arrays(parquet::ColumnReader& column, const std::shared_ptr<arrow::DataType>& type,
                          std::int64_t rows) {
  constexpr std::int64_t step_rows = 1024;
  auto& reader = static_cast<parquet::ByteArrayReader&>(column);
  std::array<std::int16_t, step_rows> levels{};
  std::array<parquet::ByteArray, step_rows> values;
  arrow::TypedBufferBuilder<bool> validity;
  arrow::TypedBufferBuilder<std::int32_t> offsets;
  arrow::BufferBuilder bytes;
  check(validity.Reserve(rows));
  check(offsets.Reserve(rows + 1));
  offsets.UnsafeAppend(0);

  for (std::int64_t done = 0; done < rows;) {
    // The values point into a page, and last only until the next call.
    std::int64_t present = 0;
    const std::int64_t read =
        reader.ReadBatch(std::min(step_rows, rows - done), levels.data(), nullptr, values.data(), &present);
    if (read <= 0) fail_invalid("column {} holds fewer rows than the footer says", column.descr()->name());
    std::int64_t length = 0;
    for (std::int64_t i = 0; i < present; ++i) length += values[i].len;
    if (length > INT32_MAX - bytes.length())
      fail_invalid("{} rows of column {} are over 2 GiB", rows, column.descr()->name());
    // The first values foretell the size of the rest, give or take an eighth.
    check(bytes.Reserve(done == 0 && read == step_rows ? length * rows / read / 8 * 9 + length : length));

    const bool has_nulls = present != read;
    if (has_nulls && std::count(levels.begin(), levels.begin() + read, 0) != read - present) {
      fail_invalid("column {} has garbled levels", column.descr()->name());
    }
    const parquet::ByteArray* value = values.data();
    for (std::int64_t i = 0; i < read; ++i) {
      if (!has_nulls || levels[i] != 0) {
        if (value->len != 0) bytes.UnsafeAppend(value->ptr, value->len);
        ++value;
      }
      offsets.UnsafeAppend(static_cast<std::int32_t>(bytes.length()));
      if (has_nulls) validity.UnsafeAppend(levels[i] != 0);
    }
    if (!has_nulls) validity.UnsafeAppend(read, true);
    done += read;
  }
  const std::int64_t nulls = validity.false_count();
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, rows,
                             {nulls > 0 ? checked(validity.Finish()) : nullptr, checked(offsets.Finish()),
                              checked(bytes.Finish(/*shrink_to_fit=*/false))},
                             nulls));
}

}  // namespace icekeel
