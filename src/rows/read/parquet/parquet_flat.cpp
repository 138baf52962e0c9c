#include "rows/read/parquet/parquet_flat.h"

#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>
#include <arrow/type_traits.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "rows/arrow_status.h"

namespace icekeel::rows {
namespace {

constexpr std::int64_t step_rows = 1024;
using Levels = std::array<std::int16_t, step_rows>;

struct Step {
  std::int64_t rows = 0;
  /// The number of non-null values. If no value is null, the levels may be unset.
  std::int64_t present = 0;
};

template <typename Physical>
Step read_step(parquet::ColumnReader& column, std::int64_t max_rows, Levels& levels,
               typename Physical::c_type* values) {
  Step step;
  step.rows = static_cast<parquet::TypedColumnReader<Physical>&>(column).ReadBatch(
      std::min(step_rows, max_rows), levels.data(), nullptr, values, &step.present);
  if (step.rows <= 0) fail_invalid("column {} holds fewer rows than the footer says", column.descr()->name());
  if (step.present != step.rows &&
      (column.descr()->max_definition_level() == 0 ||
       std::count(levels.begin(), levels.begin() + step.rows, 0) != step.rows - step.present))
    fail_invalid("column {} has garbled levels", column.descr()->name());
  return step;
}

ArrayPtr array_from(const std::shared_ptr<arrow::DataType>& type, arrow::TypedBufferBuilder<bool>& validity,
                    arrow::BufferVector buffers) {
  const std::int64_t rows = validity.length();
  const std::int64_t nulls = validity.false_count();
  buffers.insert(buffers.begin(), nulls > 0 ? checked(validity.Finish()) : nullptr);
  validity.Reset();
  return arrow::MakeArray(arrow::ArrayData::Make(type, rows, std::move(buffers), nulls));
}

template <typename Physical>
ArrayPtr read_numbers(parquet::ColumnReader& column, const std::shared_ptr<arrow::DataType>& type,
                      std::int64_t rows) {
  using Number = Physical::c_type;
  std::shared_ptr<arrow::Buffer> buffer = checked(arrow::AllocateBuffer(rows * std::int64_t{sizeof(Number)}));
  arrow::TypedBufferBuilder<bool> validity;
  check(validity.Reserve(rows));
  Levels levels;
  while (validity.length() < rows) {
    Number* const values = buffer->mutable_data_as<Number>() + validity.length();
    const Step step = read_step<Physical>(column, rows - validity.length(), levels, values);
    if (step.present == step.rows) {
      validity.UnsafeAppend(step.rows, true);
      continue;
    }
    // From the end, so that each value moves to its row before anything overwrites it.
    for (std::int64_t row = step.rows - 1, left = step.present; row >= 0; --row)
      values[row] = levels[row] != 0 ? values[--left] : Number();
    for (std::int64_t row = 0; row < step.rows; ++row) validity.UnsafeAppend(levels[row] != 0);
  }
  if constexpr (std::is_same_v<Number, bool>) {
    arrow::TypedBufferBuilder<bool> bits;
    check(bits.Append(buffer->data(), rows));
    buffer = checked(bits.Finish());
  }
  return array_from(type, validity, {std::move(buffer)});
}

ArrayPtr read_fixed_width(parquet::ColumnReader& column, const std::shared_ptr<arrow::DataType>& type,
                          std::int64_t rows) {
  switch (column.type()) {
    case parquet::Type::BOOLEAN: return read_numbers<parquet::BooleanType>(column, type, rows);
    case parquet::Type::INT32: return read_numbers<parquet::Int32Type>(column, type, rows);
    case parquet::Type::INT64: return read_numbers<parquet::Int64Type>(column, type, rows);
    case parquet::Type::FLOAT: return read_numbers<parquet::FloatType>(column, type, rows);
    default: return read_numbers<parquet::DoubleType>(column, type, rows);
  }
}

}  // namespace

bool is_flat(const parquet::ColumnDescriptor& column, const arrow::DataType& type) {
  using Id = arrow::Type;
  const Id::type id = type.id();
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN: return id == Id::BOOL;
    case parquet::Type::INT32: return id == Id::INT32 || id == Id::DATE32 || id == Id::TIME32;
    case parquet::Type::INT64: return id == Id::INT64 || id == Id::TIMESTAMP || id == Id::TIME64;
    case parquet::Type::FLOAT: return id == Id::FLOAT;
    case parquet::Type::DOUBLE: return id == Id::DOUBLE;
    case parquet::Type::BYTE_ARRAY: return arrow::is_binary_like(id);
    default: return false;
  }
}

/// A string reader that checks the lengths of the next values before copying them, so that no batch has to be
/// large.
class FlatColumns::Strings {
 public:
  /// How many rows are decoded and not yet taken: at least one.
  std::int64_t ready(parquet::ColumnReader& column, std::int64_t max_rows) {
    if (row_ == step_.rows) {
      values_.resize(std::min(step_rows, max_rows));
      step_ = read_step<parquet::ByteArrayType>(column, max_rows, levels_, values_.data());
      row_ = value_ = 0;
    }
    return step_.rows - row_;
  }

  std::int64_t bytes_in(std::int64_t rows) const {
    const auto* const levels = levels_.data() + row_;
    const std::int64_t present = has_nulls() ? rows - std::count(levels, levels + rows, 0) : rows;
    std::int64_t bytes = 0;
    for (std::int64_t i = 0; i < present; ++i) bytes += values_[value_ + i].len;
    return bytes;
  }

  /// `growth` is about how many times as many rows the batch will have in the end.
  void take(std::int64_t rows, std::int64_t growth) {
    const std::int64_t bytes = bytes_in(rows);
    if (bytes > INT32_MAX - bytes_.length()) fail_invalid("a value is over 2 GiB");
    // The first values predict the size of the remainder, to within about an eighth.
    check(bytes_.Reserve(offsets_.length() == 0 && growth > 1 ? bytes * growth / 8 * 9 + bytes : bytes));
    check(validity_.Reserve(rows * growth));
    check(offsets_.Reserve((rows * growth) + 1));
    if (offsets_.length() == 0) offsets_.UnsafeAppend(0);
    const parquet::ByteArray* value = values_.data() + value_;
    const bool checks = has_nulls();
    for (std::int64_t row = row_; row < row_ + rows; ++row) {
      if (!checks || levels_[row] != 0) {
        if (value->len != 0) bytes_.UnsafeAppend(value->ptr, value->len);
        ++value;
      }
      offsets_.UnsafeAppend(static_cast<std::int32_t>(bytes_.length()));
      if (checks) validity_.UnsafeAppend(levels_[row] != 0);
    }
    if (!checks) validity_.UnsafeAppend(rows, true);
    row_ += rows;
    value_ = value - values_.data();
  }

  ArrayPtr finish(const std::shared_ptr<arrow::DataType>& type) {
    return array_from(type, validity_,
                      {checked(offsets_.Finish()), checked(bytes_.Finish(/*shrink_to_fit=*/false))});
  }

 private:
  bool has_nulls() const { return step_.present != step_.rows; }

  Step step_;
  Levels levels_{};
  /// These point into a page, and are valid only until the column is read again.
  std::vector<parquet::ByteArray> values_;
  std::int64_t row_ = 0;
  std::int64_t value_ = 0;

  arrow::TypedBufferBuilder<bool> validity_;
  arrow::TypedBufferBuilder<std::int32_t> offsets_;
  arrow::BufferBuilder bytes_;
};

struct FlatColumns::Column {
  std::shared_ptr<parquet::ColumnReader> reader;
  std::shared_ptr<arrow::DataType> type;
  /// Null for a type of fixed width.
  std::unique_ptr<Strings> strings;
};

FlatColumns::FlatColumns() = default;
FlatColumns::~FlatColumns() = default;

void FlatColumns::add(std::shared_ptr<parquet::ColumnReader> reader, std::shared_ptr<arrow::DataType> type) {
  auto strings = reader->type() == parquet::Type::BYTE_ARRAY ? std::make_unique<Strings>() : nullptr;
  columns_.emplace_back(std::move(reader), std::move(type), std::move(strings));
}

Batch FlatColumns::read(std::int64_t max_rows, std::int64_t max_bytes) {
  const auto bytes_in = [&](std::int64_t rows) {
    std::int64_t bytes = 0;
    for (const Column& column : columns_) bytes += column.strings ? column.strings->bytes_in(rows) : 0;
    return bytes;
  };
  Batch batch;
  for (std::int64_t held = 0; batch.rows < max_rows && held < max_bytes;) {
    const std::int64_t left = max_rows - batch.rows;
    std::int64_t rows = left;
    for (const Column& column : columns_) {
      if (column.strings) rows = std::min(rows, column.strings->ready(*column.reader, left));
    }
    std::int64_t bytes = bytes_in(rows);
    while (bytes > max_bytes && rows > 1) bytes = bytes_in(rows /= 2);
    const std::int64_t growth = std::clamp<std::int64_t>(max_bytes / (bytes + 1), 1, left / rows);
    for (const Column& column : columns_) {
      if (column.strings) column.strings->take(rows, growth);
    }
    batch.rows += rows;
    held += bytes;
  }
  for (const Column& column : columns_) {
    batch.columns.push_back(column.strings ? column.strings->finish(column.type)
                                           : read_fixed_width(*column.reader, column.type, batch.rows));
  }
  return batch;
}

}  // namespace icekeel::rows
