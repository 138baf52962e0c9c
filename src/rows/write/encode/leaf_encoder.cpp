#include "rows/write/encode/leaf_encoder.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/hash.h"
#include "rows/paged_buffer.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

/// `get(position)` for each position. The result is valid until the thread next gathers items of this type.
template <typename Item, typename Get>
std::span<const Item> gather(std::span<const std::int32_t> positions, Get get) {
  thread_local std::vector<Item> items;
  if (items.size() < positions.size()) items.resize(positions.size());
  std::ranges::transform(positions, items.data(), get);
  return std::span(items).first(positions.size());
}

/// `narrow` gives a decimal's physical form.
template <typename Item, typename Narrow>
std::span<const Item> gather_decimals(const Type& type, const arrow::Array& array,
                                      std::span<const std::int32_t> positions, Narrow narrow) {
  const char* const bytes = array.data()->GetValues<char>(1, array.offset() * std::int64_t{sizeof(Int128)});
  const Int128 greatest = power_of_ten(type.precision) - 1;
  return gather<Item>(positions, [&type, bytes, greatest, narrow](std::size_t position) mutable {
    const auto unscaled = load<Int128>({bytes + (position * sizeof(Int128)), sizeof(Int128)});
    if (unscaled > greatest || unscaled < -greatest) [[unlikely]]
      fail_invalid("{} is no {}", to_string(type, unscaled), to_string(type));
    return narrow(unscaled);
  });
}

template <typename Number>
std::span<const Number> gather_numbers(const Type& type, const arrow::Array& array,
                                       std::span<const std::int32_t> positions) {
  if constexpr (std::is_same_v<Number, std::uint8_t>) {
    const auto& booleans = static_cast<const arrow::BooleanArray&>(array);
    return gather<Number>(positions, [&](std::int32_t position) { return booleans.Value(position); });
  } else {
    if (type.kind == TypeKind::decimal)
      return gather_decimals<Number>(type, array, positions,
                                     [](Int128 unscaled) { return static_cast<Number>(unscaled); });
    return gather<Number>(positions, [all = array.data()->GetValues<Number>(1)](std::int32_t position) {
      return all[position];
    });
  }
}

std::span<const std::string_view> gather_bytes(const arrow::Array& array,
                                               std::span<const std::int32_t> positions) {
  return visit_values(array, [&](auto get) -> std::span<const std::string_view> {
    if constexpr (std::is_same_v<decltype(get(0)), std::string_view>)
      return gather<std::string_view>(positions, get);
    fail_invalid("{} is not a type of bytes", array.type()->ToString());
  });
}

template <typename Physical>
Value bound_value(const Type& type, const Physical& bound) {
  if constexpr (std::is_same_v<Physical, std::string>) {
    return type.kind == TypeKind::decimal ? decode_value(type, bound).value() : Value(bound);
  } else if constexpr (std::is_same_v<Physical, std::uint8_t>) {
    return bound != 0;
  } else if constexpr (std::is_floating_point_v<Physical>) {
    return double{bound};
  } else {
    return type.kind == TypeKind::decimal ? Value(Int128{bound}) : Value(std::int64_t{bound});
  }
}

}  // namespace

bool defeats_dictionary(const arrow::Array& array, const Levels& levels, std::int64_t max_entries) {
  // A sample of n from k equally likely values has about n * n / 2k repeats.
  const std::int64_t sampled = std::ssize(levels.positions);
  const std::int64_t expected_repeats = sampled * sampled / (2 * max_entries);
  if (expected_repeats == 0) return false;
  std::vector<std::uint64_t> hashes;
  visit_values(array, [&](auto get) {
    for (const std::int32_t position : levels.positions) {
      const auto value = get(position);
      if constexpr (std::is_same_v<decltype(value), const std::string_view>) {
        hashes.push_back(hash64(value));
      } else {
        hashes.push_back(hash64({reinterpret_cast<const char*>(&value), sizeof value}));
      }
    }
  });
  // A table twice the sample's size finds the repeats faster than sorting does.
  std::vector<std::uint64_t> seen(std::bit_ceil(2 * hashes.size()));
  std::int64_t repeats = 0;
  for (const std::uint64_t hash : hashes) {
    std::size_t at = hash >> 1;
    while (seen[at &= seen.size() - 1] != 0 && seen[at] != (hash | 1)) ++at;
    repeats += std::exchange(seen[at], hash | 1) != 0 ? 1 : 0;
  }
  return repeats < expected_repeats;
}

LeafEncoder::Writer LeafEncoder::writer_for(const parquet::ColumnDescriptor& column,
                                            const pages::ChunkSettings& settings) {
  const auto of = [&]<typename Item>(Item) {
    return Writer(std::in_place_type<pages::ChunkWriter<Item>>, column, settings);
  };
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN: return of(std::uint8_t{});
    case parquet::Type::INT32: return of(std::int32_t{});
    case parquet::Type::INT64: return of(std::int64_t{});
    case parquet::Type::FLOAT: return of(float{});
    case parquet::Type::DOUBLE: return of(double{});
    default: return of(std::string_view());
  }
}

LeafEncoder::LeafEncoder(Type type, const parquet::ColumnDescriptor& column,
                         const pages::ChunkSettings& settings)
    : type_(std::move(type)), column_(column), writer_(writer_for(column, settings)) {}

void LeafEncoder::write_bytes(pages::ChunkWriter<std::string_view>& writer, const pages::Slots& slots,
                              const arrow::Array& array, std::span<const std::int32_t> positions) {
  if (type_.kind == TypeKind::decimal) {
    std::vector<Int128> big_endian(positions.size());
    const auto narrow = [next = big_endian.data(), length = column_.type_length()](Int128 unscaled) mutable {
      *next = reversed_bytes(unscaled);
      return std::string_view(reinterpret_cast<const char*>(++next) - length, length);
    };
    return writer.write(slots, gather_decimals<std::string_view>(type_, array, positions, narrow));
  }
  if (array.type_id() != arrow::Type::DICTIONARY) return writer.write(slots, gather_bytes(array, positions));
  if (!entries_ || entries_->data() != array.data()->dictionary) {
    const auto entries =
        std::static_pointer_cast<arrow::BinaryArray>(arrow::MakeArray(array.data()->dictionary));
    writer.set_entries(
        {std::from_range, std::views::iota(0, static_cast<std::int32_t>(entries->length())) |
                              std::views::transform([&](std::int32_t i) { return entries->GetView(i); })});
    entries_ = entries;
  }
  writer.write_indices(slots, gather_numbers<std::int32_t>(type_, array, positions));
}

void LeafEncoder::write(const arrow::Array& array, const Levels& levels) {
  std::span<const std::int16_t> definition = levels.definition;
  std::span<const std::int32_t> positions = levels.positions;
  nulls_ += std::ssize(definition) - std::ssize(positions);
  const auto* paged = dynamic_cast<const PagedBuffer*>(array.data()->buffers[1].get());
  if (paged != nullptr && !positions.empty() && levels.depth == 0 && positions.size() == definition.size()) {
    for (const auto& [row, page] : paged->starts()) {
      const std::int64_t before = row - array.offset() - positions.front();
      if (before < 0 || before >= std::ssize(positions) || positions[before] != row - array.offset())
        continue;
      write_slots(array, {definition.first(before), {}, static_cast<std::size_t>(before)},
                  positions.first(before));
      definition = definition.subspan(before);
      positions = positions.subspan(before);
      std::visit([&](auto& writer) { writer.expect_page(page); }, writer_);
    }
  }
  write_slots(array, {definition, levels.repetition, positions.size()}, positions);
}

void LeafEncoder::write_slots(const arrow::Array& array, const pages::Slots& slots,
                              std::span<const std::int32_t> positions) {
  std::visit(
      [&]<typename Item>(pages::ChunkWriter<Item>& writer) {
        if constexpr (std::is_same_v<Item, std::string_view>) {
          write_bytes(writer, slots, array, positions);
        } else {
          writer.write(slots, gather_numbers<Item>(type_, array, positions));
        }
      },
      writer_);
}

std::int64_t LeafEncoder::estimated_bytes() const {
  return std::visit([](const auto& writer) { return writer.estimated_bytes(); }, writer_);
}

std::int64_t LeafEncoder::memory_bytes() const {
  return std::visit([](const auto& writer) { return writer.memory_bytes(); }, writer_);
}

pages::Chunk LeafEncoder::finish(ColumnMetrics& metrics) {
  return std::visit(
      [&](auto& writer) {
        pages::Chunk chunk = writer.finish();
        const auto& bounds = writer.bounds();
        metrics.size_bytes += chunk.size_bytes;
        metrics.values += chunk.slots;
        metrics.nulls += nulls_;
        metrics.nans += bounds.nans;
        // The bounds of a geometry are the corners of a bounding box, not bytes. They are optional, and we
        // omit them.
        if (bounds.is_set && type_.kind != TypeKind::geometry && type_.kind != TypeKind::geography)
          metrics.widen(bound_value(type_, bounds.least), bound_value(type_, bounds.greatest));
        return chunk;
      },
      writer_);
}

}  // namespace icekeel::rows
