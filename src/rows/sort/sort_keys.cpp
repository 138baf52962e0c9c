#include "rows/sort/sort_keys.h"

#include <arrow/array/array_binary.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include "rows/values.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

/// Returns an order-preserving number, which may be equal for two long values that differ.
template <typename Plain>
std::uint64_t ordered_bits(Plain value, std::size_t skipped_bytes = 0) {
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    std::uint64_t bits = 0;
    value.copy(reinterpret_cast<char*>(&bits), sizeof bits, std::min(skipped_bytes, value.size()));
    return std::byteswap(bits);
  } else if constexpr (std::is_same_v<Plain, double>) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return std::isnan(value) ? UINT64_MAX : (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
  } else if constexpr (std::is_same_v<Plain, Int128>) {
    return ordered_bits(static_cast<std::int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX)));
  } else {
    return static_cast<std::uint64_t>(value) ^ sign_bit;
  }
}

/// Calls `emit(byte)` for each byte of a value's key. No value's key is a prefix of another's.
template <typename Plain, typename Emit>
void emit_key(Plain value, Emit emit) {
  const auto emit_bits = [&](std::uint64_t bits) {
    for (int shift = 56; shift >= 0; shift -= 8) emit(static_cast<char>(bits >> shift));
  };
  if constexpr (std::is_same_v<Plain, std::string_view>) {
    for (const char byte : value) {
      emit(byte);
      if (byte == 0) emit('\1');
    }
    emit('\0');
    emit('\0');
  } else if constexpr (std::is_same_v<Plain, Int128>) {
    emit_bits(static_cast<std::uint64_t>(value >> 64) ^ sign_bit);
    emit_bits(static_cast<std::uint64_t>(value));
  } else {
    emit_bits(ordered_bits(value));
  }
}

/// Calls `emit(row, byte)`.
template <typename Emit>
void emit_column_keys(const SortField& field, const arrow::Array& values, Emit emit) {
  if (values.type_id() == arrow::Type::NA) return;
  const char flip = field.descending ? '\xff' : '\0';
  visit_values(values, [&](auto get) {
    const bool has_nulls = values.null_count() != 0;
    for (std::int64_t row = 0; row < values.length(); ++row) {
      const bool is_null = has_nulls && values.IsNull(row);
      emit(row, static_cast<char>(is_null != field.nulls_first));
      if (!is_null) emit_key(get(row), [&](char byte) { emit(row, static_cast<char>(byte ^ flip)); });
    }
  });
}

ArrayPtr transformed(const SortField& field, const Schema& schema, const Batch& batch) {
  ArrayPtr source = field_values(schema.fields, batch, field.source_ids.at(0));
  if (!source) fail_invalid("the sort order names a column that the table no longer has");
  if (field.transform.kind == TransformKind::identity) return source;
  const Type type = find_column(schema, field.source_ids[0])->field->type;
  std::vector<Value> values;
  for (std::int64_t row = 0; row < batch.rows; ++row)
    values.push_back(apply_transform(field.transform, type, value_at(*source, row)));
  return array_of(result_type(field.transform, type), values);
}

ArrayPtr binary_array(std::vector<std::int32_t> offsets, std::string bytes) {
  const std::int64_t rows = std::ssize(offsets) - 1;
  return std::make_shared<arrow::BinaryArray>(rows, arrow::Buffer::FromVector(std::move(offsets)),
                                              arrow::Buffer::FromString(std::move(bytes)));
}

/// Scales each row's value from the column's range to 64 bits. Null is the lowest.
std::vector<std::uint64_t> scaled_to_range(const ZColumn& column, const arrow::Array& values) {
  std::vector<std::uint64_t> places(values.length());
  if (values.type_id() == arrow::Type::NA) return places;
  visit_values(values, [&](auto get) {
    using Plain = decltype(get(0));
    using Held = std::conditional_t<std::is_same_v<Plain, std::string_view>, std::string, Plain>;
    const Held* least = std::get_if<Held>(&column.least);
    const Held* greatest = std::get_if<Held>(&column.greatest);
    const bool has_range = least != nullptr && greatest != nullptr;
    std::size_t shared_bytes = 0;
    if constexpr (std::is_same_v<Held, std::string>) {
      if (has_range) shared_bytes = std::ranges::mismatch(*least, *greatest).in1 - least->begin();
    }
    const std::uint64_t low = has_range ? ordered_bits<Plain>(*least, shared_bytes) : 0;
    const std::uint64_t high =
        has_range ? std::max(low, ordered_bits<Plain>(*greatest, shared_bytes)) : UINT64_MAX;
    const std::uint64_t scale = UINT64_MAX / std::max<std::uint64_t>(high - low, 1);
    for (std::int64_t row = 0; row < values.length(); ++row) {
      if (values.IsValid(row))
        places[row] = (std::clamp(ordered_bits(get(row), shared_bytes), low, high) - low) * scale;
    }
  });
  return places;
}

/// Writes the leaf of each of `rows`, which are all in the subtree of `cuts`, into `keys`.
void route_rows(std::span<const table::Cut> cuts, std::uint32_t first_leaf,
                const std::map<int, ArrayPtr>& columns, std::span<std::int32_t> rows, std::string& keys) {
  if (cuts.empty() || rows.empty()) {
    for (const std::size_t row : rows) {
      keys[2 * row] = static_cast<char>(first_leaf >> 8);
      keys[(2 * row) + 1] = static_cast<char>(first_leaf);
    }
    return;
  }
  const table::Cut& cut = cuts.front();
  const arrow::Array& values = *columns.at(cut.field_id);
  const std::size_t right = visit_values(values, [&](auto get) {
    using Plain = decltype(get(0));
    const Plain border =
        std::get<std::conditional_t<std::is_same_v<Plain, std::string_view>, std::string, Plain>>(cut.value);
    // A NaN is not at or above anything.
    return std::ranges::partition(
               rows, [&](std::int32_t row) { return values.IsNull(row) || !(get(row) >= border); })
        .size();
  });
  route_rows(cuts.subspan(1, cut.left_leaves - 1), first_leaf, columns, rows.first(rows.size() - right),
             keys);
  route_rows(cuts.subspan(cut.left_leaves), first_leaf + cut.left_leaves, columns, rows.last(right), keys);
}

}  // namespace

KeyMaker sort_keys(const SortOrder& order, const Schema& schema) {
  return [order, &schema](const Batch& batch) {
    std::vector<ArrayPtr> columns;
    std::vector<std::int64_t> ends(batch.rows + 1);
    for (const SortField& field : order.fields) {
      columns.push_back(transformed(field, schema, batch));
      emit_column_keys(field, *columns.back(), [&](std::int64_t row, char) { ++ends[row + 1]; });
    }
    std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
    if (ends.back() > INT32_MAX) fail_invalid("the sort keys of {} rows are over 2 GiB", batch.rows);
    std::vector<std::int32_t> offsets(ends.begin(), ends.end());
    std::string bytes(ends.back(), '\0');
    for (std::size_t i = 0; i < columns.size(); ++i) {
      emit_column_keys(order.fields[i], *columns[i],
                       [&](std::int64_t row, char byte) { bytes[ends[row]++] = byte; });
    }
    return binary_array(std::move(offsets), std::move(bytes));
  };
}

KeyMaker zorder_keys(const std::vector<ZColumn>& columns, const Schema& schema) {
  return [columns, &schema](const Batch& batch) {
    // 128 bits tell apart far more rows than any table has.
    constexpr std::size_t key_bytes = 16;
    const std::size_t key_bits = std::min(8 * key_bytes, 64 * columns.size());
    std::vector<std::vector<std::uint64_t>> places;
    for (const ZColumn& column : columns)
      places.push_back(scaled_to_range(column, *field_values(schema.fields, batch, column.field_id)));
    std::string bytes(batch.rows * key_bytes, '\0');
    std::vector<std::int32_t> offsets(batch.rows + 1);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      auto* key = reinterpret_cast<std::uint8_t*>(&bytes[row * key_bytes]);
      for (std::size_t bit = 0, shift = 63; bit < key_bits; --shift) {
        for (std::size_t column = 0; column < places.size() && bit < key_bits; ++column, ++bit) {
          key[bit / 8] |= static_cast<std::uint8_t>(((places[column][row] >> shift) & 1) << (7 - (bit % 8)));
        }
      }
      offsets[row + 1] = static_cast<std::int32_t>((row + 1) * key_bytes);
    }
    return binary_array(std::move(offsets), std::move(bytes));
  };
}

KeyMaker leaf_keys(std::span<const table::Cut> cuts, const Schema& schema) {
  return [cuts, &schema](const Batch& batch) {
    std::map<int, ArrayPtr> columns;
    for (const table::Cut& cut : cuts) {
      if (!columns.contains(cut.field_id))
        columns[cut.field_id] = field_values(schema.fields, batch, cut.field_id);
    }
    std::vector<std::int32_t> rows = every_row(batch);
    std::string keys(2 * rows.size(), '\0');
    route_rows(cuts, 0, columns, rows, keys);
    std::vector<std::int32_t> offsets(rows.size() + 1);
    for (std::size_t row = 0; row < offsets.size(); ++row) offsets[row] = static_cast<std::int32_t>(2 * row);
    return binary_array(std::move(offsets), std::move(keys));
  };
}

void count_leaves(const arrow::Array& keys, std::span<std::int64_t> rows_by_leaf) {
  const auto& binary = static_cast<const arrow::BinaryArray&>(keys);
  for (std::int64_t row = 0; row < keys.length(); ++row)
    ++rows_by_leaf[std::byteswap(load<std::uint16_t>(binary.GetView(row)))];
}

KeyMaker chained_keys(KeyMaker first, KeyMaker second) {
  return [first = std::move(first), second = std::move(second)](const Batch& batch) {
    const std::array<ArrayPtr, 2> parts = {first(batch), second(batch)};
    std::string bytes;
    std::vector<std::int32_t> offsets = {0};
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      for (const ArrayPtr& keys : parts) bytes += static_cast<const arrow::BinaryArray&>(*keys).GetView(row);
      if (bytes.size() > INT32_MAX) fail_invalid("the sort keys of {} rows are over 2 GiB", batch.rows);
      offsets.push_back(static_cast<std::int32_t>(bytes.size()));
    }
    return binary_array(std::move(offsets), std::move(bytes));
  };
}

}  // namespace icekeel::rows
