#include "rows/write/encode/leaf_values.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <parquet/column_writer.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/bytes.h"
#include "base/hash.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

/// The values that are not null, side by side. Unlike a vector, it can hold `bool`.
template <typename Item>
class Dense {
 public:
  template <typename Source, typename Convert>
  Dense(const Source& source, Convert convert) : size_(source.size()) {
    std::ranges::transform(source, items_.get(), convert);
  }

  std::size_t size() const { return size_; }
  const Item* begin() const { return items_.get(); }
  const Item* end() const { return begin() + size_; }

 private:
  std::size_t size_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array has a fixed size.
  std::unique_ptr<Item[]> items_ = std::make_unique_for_overwrite<Item[]>(size_);
};

/// `Held` is the alternative of Value that stands for an item.
template <typename Held, typename Item>
void measure(const Dense<Item>& items, ColumnMetrics& metrics) {
  if (items.size() == 0) return;
  Item least = *items.begin();
  Item greatest = least;
  for (const Item& item : items) {
    if (is_less(item, least)) least = item;
    if (is_less(greatest, item)) greatest = item;
  }
  metrics.widen(Held(least), Held(greatest));
}

/// The first 16 bytes as a number, padded with zeros. Where two differ, they order as their strings do.
inline __uint128_t leading_bytes(const char* text, std::size_t size) {
  const auto word = [&](std::size_t from) -> std::uint64_t {
    if (size <= from) return 0;
    const std::uint64_t bytes = std::byteswap(load<std::uint64_t>({text + from, sizeof bytes}));
    return size - from >= sizeof bytes ? bytes : bytes & ~(~std::uint64_t{0} >> (8 * (size - from)));
  };
  return (static_cast<__uint128_t>(word(0)) << 64) | word(8);
}

/// Most values are ruled out as bounds by their leading bytes, which may be read as far as `readable_end`.
void measure_texts(const Dense<std::string_view>& items, const char* readable_end, ColumnMetrics& metrics) {
  if (items.size() == 0) return;
  constexpr std::size_t lead_bytes = 16;
  const auto lead_of = [&](std::string_view item) {
    const char* const text = std::to_address(item.begin());
    if (readable_end - text >= std::ptrdiff_t{lead_bytes}) return leading_bytes(text, item.size());
    std::array<char, lead_bytes> padded{};
    item.copy(padded.data(), padded.size());
    return leading_bytes(padded.data(), item.size());
  };
  std::string_view least = *items.begin();
  std::string_view greatest = least;
  auto min_lead = lead_of(least);
  auto greatest_lead = min_lead;
  const auto is_before = [](std::string_view a, std::string_view b) {
    return std::min(a.size(), b.size()) <= lead_bytes ? a.size() < b.size() : a < b;
  };
  for (const std::string_view item : items) {
    const auto lead = lead_of(item);
    if (lead < min_lead || (lead == min_lead && is_before(item, least)))
      std::tie(least, min_lead) = std::pair(item, lead);
    if (lead > greatest_lead || (lead == greatest_lead && is_before(greatest, item)))
      std::tie(greatest, greatest_lead) = std::pair(item, lead);
  }
  metrics.widen(std::string(least), std::string(greatest));
}

template <typename Real>
void measure_reals(const Dense<Real>& items, ColumnMetrics& metrics) {
  Real least = std::numeric_limits<Real>::infinity();
  Real greatest = -least;
  std::size_t nans = 0;
  for (const Real item : items) {
    nans += std::isnan(item) ? 1 : 0;
    // The two zeros are equal to the processor, but -0.0 comes first in a bound.
    if (item < least || (item == least && std::signbit(item))) least = item;
    if (item > greatest || (item == greatest && !std::signbit(item))) greatest = item;
  }
  metrics.nans += static_cast<std::int64_t>(nans);
  if (nans < items.size()) metrics.widen(double{least}, double{greatest});
}

Int128 reversed(Int128 value) {
  auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  std::ranges::reverse(bytes);
  return std::bit_cast<Int128>(bytes);
}

const std::uint8_t* as_bytes(const char* text) {
  return reinterpret_cast<const std::uint8_t*>(text);
}

struct Leaf {
  const Type& type;
  const arrow::Array& array;
  const Levels& levels;
  parquet::ColumnWriter& writer;
  ColumnMetrics& metrics;

  template <typename Physical>
  void write(const Dense<typename Physical::c_type>& values) const {
    static_cast<parquet::TypedColumnWriter<Physical>&>(writer).WriteBatch(
        std::ssize(levels.definition), levels.definition.data(), levels.repetition.data(), values.begin());
  }

  template <typename Item, typename Array>
  Dense<Item> gather() const {
    const auto& typed = static_cast<const Array&>(array);
    return {levels.positions, [&](std::int32_t position) { return typed.GetView(position); }};
  }

  void write_booleans() const {
    const auto values = gather<bool, arrow::BooleanArray>();
    measure<bool>(values, metrics);
    write<parquet::BooleanType>(values);
  }

  template <typename Physical>
  void write_numbers() const {
    using Number = Physical::c_type;
    const auto* all = array.data()->GetValues<Number>(1);
    const Dense<Number> values(levels.positions, [&](std::int32_t position) { return all[position]; });
    if constexpr (std::is_floating_point_v<Number>) {
      measure_reals(values, metrics);
    } else {
      measure<std::int64_t>(values, metrics);
    }
    write<Physical>(values);
  }

  void write_binaries() const {
    const auto values = gather<std::string_view, arrow::BinaryArray>();
    // The bounds of a geometry are the corners of a bounding box, not bytes. They are optional, and we omit
    // them.
    if (type.kind == TypeKind::string || type.kind == TypeKind::binary) {
      const auto& bytes = static_cast<const arrow::BinaryArray&>(array).value_data();
      measure_texts(values, bytes ? bytes->data_as<char>() + bytes->size() : nullptr, metrics);
    }
    write<parquet::ByteArrayType>({values, [](std::string_view value) { return parquet::ByteArray(value); }});
  }

  void write_fixed() const {
    const auto values = gather<std::string_view, arrow::FixedSizeBinaryArray>();
    measure<std::string>(values, metrics);
    write<parquet::FLBAType>({values, [](std::string_view value) {
                                return parquet::FLBA(as_bytes(std::to_address(value.begin())));
                              }});
  }

  void write_decimals() const {
    const auto& typed = static_cast<const arrow::FixedSizeBinaryArray&>(array);
    const Dense<Int128> values(levels.positions,
                               [&](std::int32_t position) { return load<Int128>(typed.GetView(position)); });
    measure<Int128>(values, metrics);
    for (const Value& extreme : {metrics.least, metrics.greatest}) {
      if (!if_in_range(type, extreme)) fail_invalid("{} is no {}", to_string(type, extreme), to_string(type));
    }
    if (writer.type() == parquet::Type::INT32) {
      write<parquet::Int32Type>({values, [](Int128 value) { return static_cast<std::int32_t>(value); }});
    } else if (writer.type() == parquet::Type::INT64) {
      write<parquet::Int64Type>({values, [](Int128 value) { return static_cast<std::int64_t>(value); }});
    } else {
      const Dense<Int128> big_endian(values, reversed);
      const auto unused = sizeof(Int128) - writer.descr()->type_length();
      write<parquet::FLBAType>({big_endian, [&](const Int128& value) {
                                  return parquet::FLBA(reinterpret_cast<const std::uint8_t*>(&value) +
                                                       unused);
                                }});
    }
  }
};

}  // namespace

bool holds_nan(const arrow::Array& array, const Levels& levels) {
  const auto search = [&](const auto* all) {
    return std::ranges::any_of(levels.positions,
                               [&](std::int32_t position) { return std::isnan(all[position]); });
  };
  if (array.type_id() == arrow::Type::FLOAT) return search(array.data()->GetValues<float>(1));
  return array.type_id() == arrow::Type::DOUBLE && search(array.data()->GetValues<double>(1));
}

bool defeats_dictionary(const arrow::Array& array, const Levels& levels) {
  constexpr std::int64_t max_dictionary_values = 100'000;
  // A sample of n from k equally likely values has about n * n / 2k repeats.
  const std::int64_t sampled = std::ssize(levels.positions);
  const std::int64_t expected_repeats = sampled * sampled / (2 * max_dictionary_values);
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
  std::ranges::sort(hashes);
  return std::ssize(std::ranges::unique(hashes)) < expected_repeats;
}

void write_leaf(const Type& type, const arrow::Array& array, const Levels& levels,
                parquet::ColumnWriter& writer, ColumnMetrics& metrics) {
  metrics.values += std::ssize(levels.definition);
  metrics.nulls += std::ssize(levels.definition) - std::ssize(levels.positions);
  const Leaf leaf{type, array, levels, writer, metrics};
  if (type.kind == TypeKind::decimal) return leaf.write_decimals();
  switch (writer.type()) {
    case parquet::Type::BOOLEAN: return leaf.write_booleans();
    case parquet::Type::INT32: return leaf.write_numbers<parquet::Int32Type>();
    case parquet::Type::INT64: return leaf.write_numbers<parquet::Int64Type>();
    case parquet::Type::FLOAT: return leaf.write_numbers<parquet::FloatType>();
    case parquet::Type::DOUBLE: return leaf.write_numbers<parquet::DoubleType>();
    case parquet::Type::FIXED_LEN_BYTE_ARRAY: return leaf.write_fixed();
    default: return leaf.write_binaries();
  }
}

}  // namespace icekeel::rows
