#pragma once

#include <arrow/array/array_base.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_reader.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"
#include "format/values/value.h"

namespace icekeel::rows {

/// Calls `visit(get)` once, where `get(row)` gives a value that is not null, as the alternative that `Value`
/// has for it: `bool`, `int64_t`, `double` or `Int128`, or else a `string_view`. So a loop inside `visit` is
/// compiled for each layout. The array is of a primitive type other than unknown.
template <typename Visit>
decltype(auto) visit_values(const arrow::Array& array, Visit&& visit) {
  const arrow::ArrayData& data = *array.data();
  const std::int64_t offset = data.offset;
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return visit([bits = data.GetValues<std::uint8_t>(1, 0), offset](std::int64_t row) {
        return arrow::bit_util::GetBit(bits, offset + row);
      });
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return visit(
          [at = data.GetValues<std::int32_t>(1)](std::int64_t row) { return std::int64_t{at[row]}; });
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
      return visit([at = data.GetValues<std::int64_t>(1)](std::int64_t row) { return at[row]; });
    case arrow::Type::FLOAT:
      return visit([at = data.GetValues<float>(1)](std::int64_t row) { return double{at[row]}; });
    case arrow::Type::DOUBLE:
      return visit([at = data.GetValues<double>(1)](std::int64_t row) { return at[row]; });
    case arrow::Type::DECIMAL128:
      return visit([bytes = data.GetValues<char>(1, offset * 16)](std::int64_t row) {
        Int128 unscaled = 0;
        std::memcpy(&unscaled, bytes + row * 16, 16);
        return unscaled;
      });
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return visit(
          [ends = data.GetValues<std::int32_t>(1), bytes = data.GetValues<char>(2, 0)](std::int64_t row) {
            return std::string_view(bytes + ends[row], ends[row + 1] - ends[row]);
          });
    case arrow::Type::DICTIONARY:
      return visit([indices = data.GetValues<std::int32_t>(1),
                    ends = data.dictionary->GetValues<std::int32_t>(1),
                    bytes = data.dictionary->GetValues<char>(2, 0)](std::int64_t row) {
        return std::string_view(bytes + ends[indices[row]], ends[indices[row] + 1] - ends[indices[row]]);
      });
    case arrow::Type::FIXED_SIZE_BINARY: {
      const std::int64_t width = data.type->byte_width();
      return visit([bytes = data.GetValues<char>(1, offset * width), width](std::int64_t row) {
        return std::string_view(bytes + row * width, width);
      });
    }
    default: fail_invalid("{} is not a primitive type", data.type->ToString());
  }
}

/// Calls `visit(row)` for each row that is not null.
template <typename Visit>
void visit_valid_rows(const arrow::Array& array, Visit visit) {
  if (array.null_count() == 0) {
    for (std::int64_t row = 0, rows = array.length(); row < rows; ++row) visit(row);
    return;
  }
  // A word at a time, since a branch on each row would often be mispredicted.
  arrow::internal::BitmapUInt64Reader words(array.null_bitmap_data(), array.offset(), array.length());
  for (std::int64_t first = 0, rows = array.length(); first < rows; first += 64) {
    const std::uint64_t all =
        rows - first >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << (rows - first)) - 1;
    for (std::uint64_t valid = words.NextWord() & all; valid != 0; valid &= valid - 1)
      visit(first + std::countr_zero(valid));
  }
}

/// Arrow's decimals are little-endian, and Parquet's big-endian.
inline Int128 reversed_bytes(Int128 value) {
  const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(value);
  return std::bit_cast<Int128>(std::array{std::byteswap(high), std::byteswap(low)});
}

/// `a < b`. The start of two strings nearly always settles it, without a call to the C library.
template <typename Plain>
bool is_less(Plain a, Plain b) {
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    if (a.size() >= sizeof(std::uint64_t) && b.size() >= sizeof(std::uint64_t)) {
      const auto a_start = load<std::uint64_t>(a);
      const auto b_start = load<std::uint64_t>(b);
      if (a_start != b_start) return std::byteswap(a_start) < std::byteswap(b_start);
    } else if (!a.empty() && !b.empty() && a[0] != b[0]) {
      return static_cast<unsigned char>(a[0]) < static_cast<unsigned char>(b[0]);
    }
  }
  return a < b;
}

/// What `get` gave, as a `Value`.
template <typename Plain>
Value to_value(Plain plain) {
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    return std::string(plain);
  } else {
    return plain;
  }
}

}  // namespace icekeel::rows
