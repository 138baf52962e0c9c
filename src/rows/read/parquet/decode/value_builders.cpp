#include "rows/read/parquet/decode/value_builders.h"

#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>
#include <arrow/type_traits.h>
#include <parquet/schema.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "pages/buffers.h"
#include "rows/arrow_status.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

/// Calls `body(width)` with a constant for the usual widths, so that copying a value is one instruction.
template <typename Body>
void with_width(std::size_t width, Body body) {
  switch (width) {
    case 4: return body(std::integral_constant<std::size_t, 4>());
    case 8: return body(std::integral_constant<std::size_t, 8>());
    case 16: return body(std::integral_constant<std::size_t, 16>());
    default: return body(width);
  }
}

template <typename Read>
void widen_decimals(std::string_view stored, std::size_t stored_width, char* into, Read read) {
  for (; !stored.empty(); stored.remove_prefix(stored_width), into += sizeof(Int128)) {
    const Int128 unscaled = read(stored);
    std::memcpy(into, &unscaled, sizeof unscaled);
  }
}

/// Numbers, decimals and bytes of a fixed length.
class FixedBuilder final : public ValueBuilder {
 public:
  FixedBuilder(const parquet::ColumnDescriptor& column, std::shared_ptr<arrow::DataType> type)
      : type_(std::move(type)),
        is_big_endian_(column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY),
        stored_width_(is_big_endian_ ? column.type_length()
                                     : parquet::GetTypeByteSize(column.physical_type())),
        width_(type_->byte_width()) {}

  void append(pages::ChunkReader& reader, std::int64_t count, std::int64_t expected) override {
    const auto width = static_cast<std::int64_t>(width_);
    check(values_.Reserve((values_.capacity() == 0 ? std::max(count, expected) : count) * width));
    char* const into = values_.mutable_data_as<char>() + values_.length();
    values_.UnsafeAdvance(count * width);
    if (!reader.has_indices()) {
      std::string_view& stored = reader.plain_values();
      convert(ByteReader(stored).take(count * stored_width_), into);
      stored.remove_prefix(count * stored_width_);
      return;
    }
    indices_.resize(count);
    reader.read_indices(indices_);
    const char* const entries = entries_of(reader);
    with_width(width_, [into, entries, indices = std::span(indices_)](auto bytes) {
      for (std::size_t i = 0; i < indices.size(); ++i)
        std::memcpy(into + (i * bytes), entries + (indices[i] * bytes), bytes);
    });
  }

  ArrayPtr finish(const Outline& outline) override {
    return arrow::MakeArray(arrow::ArrayData::Make(
        type_, outline.length,
        {outline.validity, spread(checked(values_.Finish(/*shrink_to_fit=*/false)), width_, outline)},
        outline.nulls));
  }

 private:
  bool is_decimal() const { return type_->id() == arrow::Type::DECIMAL128; }

  const char* entries_of(const pages::ChunkReader& reader) {
    const std::string_view stored =
        ByteReader(reader.dictionary()).take(reader.dictionary_entries() * stored_width_);
    if (!is_decimal()) return std::to_address(stored.begin());
    if (decimals_.empty()) convert(stored, pages::extend(decimals_, reader.dictionary_entries() * width_));
    return decimals_.data();
  }

  void convert(std::string_view stored, char* into) const {
    if (!is_decimal()) {
      stored.copy(into, stored.size());
    } else if (is_big_endian_) {
      // The load takes in the page's padding, which the shift drops.
      widen_decimals(stored, stored_width_, into,
                     [shift = 8 * (width_ - stored_width_)](std::string_view bytes) {
                       return reversed_bytes(load<Int128>(bytes)) >> shift;
                     });
    } else if (stored_width_ == 4) {
      widen_decimals(stored, 4, into, [](std::string_view bytes) { return load<std::int32_t>(bytes); });
    } else {
      widen_decimals(stored, 8, into, [](std::string_view bytes) { return load<std::int64_t>(bytes); });
    }
  }

  std::shared_ptr<arrow::DataType> type_;
  bool is_big_endian_;
  std::size_t stored_width_;
  std::size_t width_;
  arrow::BufferBuilder values_;
  std::vector<std::uint32_t> indices_;
  /// The dictionary's entries, widened.
  std::string decimals_;
};

class BooleanBuilder final : public ValueBuilder {
 public:
  void append(pages::ChunkReader& reader, std::int64_t count, std::int64_t /*expected*/) override {
    values_.resize(values_.size() + count);
    reader.read_booleans(std::span(values_).last(count));
  }

  ArrayPtr finish(const Outline& outline) override {
    const BufferPtr rows = spread(arrow::Buffer::Wrap(values_), sizeof(std::uint32_t), outline);
    const auto flags = rows->span_as<std::uint32_t>();
    BufferPtr bits = bitmap_of({flags.begin(), flags.end()});
    values_.clear();
    return arrow::MakeArray(arrow::ArrayData::Make(arrow::boolean(), outline.length,
                                                   {outline.validity, std::move(bits)}, outline.nulls));
  }

 private:
  std::vector<std::uint32_t> values_;
};

}  // namespace

BufferPtr spread(BufferPtr values, std::size_t width, const Outline& outline) {
  if (outline.nulls == 0) return values;
  BufferPtr rows = checked(arrow::AllocateBuffer(outline.length * static_cast<std::int64_t>(width)));
  std::memset(rows->mutable_data(), 0, rows->size());
  with_width(width, [&](auto bytes) {
    const char* from = values->data_as<char>();
    char* const into = rows->mutable_data_as<char>();
    for (std::size_t first = 0; std::uint64_t word : outline.validity->span_as<std::uint64_t>()) {
      for (; word != 0; word &= word - 1, from += bytes)
        std::memcpy(into + ((first + std::countr_zero(word)) * bytes), from, bytes);
      first += 64;
    }
  });
  return rows;
}

bool has_value_builder(const parquet::ColumnDescriptor& column, const arrow::DataType& type) {
  using Id = arrow::Type;
  const Id::type id = type.id();
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN: return id == Id::BOOL;
    case parquet::Type::INT32:
      return id == Id::INT32 || id == Id::DATE32 || id == Id::TIME32 || id == Id::DECIMAL128;
    case parquet::Type::INT64:
      return id == Id::INT64 || id == Id::TIMESTAMP || id == Id::TIME64 || id == Id::DECIMAL128;
    case parquet::Type::FLOAT: return id == Id::FLOAT;
    case parquet::Type::DOUBLE: return id == Id::DOUBLE;
    case parquet::Type::BYTE_ARRAY: return arrow::is_binary_like(id);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return (id == Id::FIXED_SIZE_BINARY || id == Id::DECIMAL128) && column.type_length() > 0 &&
             column.type_length() <= type.byte_width();
    default: return false;
  }
}

std::unique_ptr<ValueBuilder> make_value_builder(const parquet::ColumnDescriptor& column,
                                                 std::shared_ptr<arrow::DataType> type,
                                                 bool keeps_dictionary) {
  if (column.physical_type() == parquet::Type::BOOLEAN) return std::make_unique<BooleanBuilder>();
  if (column.physical_type() == parquet::Type::BYTE_ARRAY)
    return make_string_builder(std::move(type), keeps_dictionary);
  return std::make_unique<FixedBuilder>(column, std::move(type));
}

}  // namespace icekeel::rows
