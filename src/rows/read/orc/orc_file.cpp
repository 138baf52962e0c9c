#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/util/bitmap_builders.h>
#include <arrow/util/decimal.h>

#include <orc/OrcFile.hh>

#include "base/calendar.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {
namespace {

class OrcInput final : public orc::InputStream {
 public:
  explicit OrcInput(std::shared_ptr<const io::InputFile> input) : input_(std::move(input)) {}

  std::uint64_t getLength() const override { return input_->size(); }
  std::uint64_t getNaturalReadSize() const override { return 256 * kib; }
  const std::string& getName() const override { return name_; }

  void read(void* into, std::uint64_t length, std::uint64_t offset) override {
    const std::int64_t count =
        input_->read_at(static_cast<std::int64_t>(offset), {static_cast<char*>(into), length});
    if (std::cmp_not_equal(count, length)) fail_invalid("the file is cut short");
  }

 private:
  std::shared_ptr<const io::InputFile> input_;
  std::string name_ = "the file";
};

StoredField describe_field(const orc::Type& type, std::string name, int depth) {
  if (depth > limits::nesting_depth)
    fail_invalid("the file's columns are nested over {} deep", limits::nesting_depth);
  StoredField field{.name = std::move(name), .column = static_cast<int>(type.getColumnId())};
  if (type.hasAttributeKey("iceberg.id")) {
    if (const auto id = parse_integer(type.getAttributeValue("iceberg.id"))) field.id = static_cast<int>(*id);
  }
  switch (type.getKind()) {
    case orc::STRUCT: field.shape = StoredShape::structure; break;
    case orc::LIST: field.shape = StoredShape::list; break;
    case orc::MAP: field.shape = StoredShape::map; break;
    default: return field;
  }
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    const bool is_named = field.shape == StoredShape::structure;
    field.children.push_back(
        describe_field(*type.getSubtype(i), is_named ? type.getFieldName(i) : "", depth + 1));
  }
  return field;
}

TypeKind kind_of(const StoredField& field, const orc::Type& type) {
  switch (type.getKind()) {
    case orc::BOOLEAN: return TypeKind::boolean;
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT: return TypeKind::int32;
    case orc::LONG: return TypeKind::int64;
    case orc::FLOAT: return TypeKind::float32;
    case orc::DOUBLE: return TypeKind::float64;
    case orc::DECIMAL: return TypeKind::decimal;
    case orc::DATE: return TypeKind::date;
    case orc::TIMESTAMP: return TypeKind::timestamp;
    case orc::TIMESTAMP_INSTANT: return TypeKind::timestamptz;
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR: return TypeKind::string;
    case orc::BINARY: return TypeKind::binary;
    case orc::STRUCT: return TypeKind::structure;
    case orc::LIST: return TypeKind::list;
    case orc::MAP: return TypeKind::map;
    default: fail_invalid("column '{}' is a {}, which Iceberg has no type for", field.name, type.toString());
  }
}

Field column_of(const StoredField& stored, const orc::Type& type) {
  Field field{.id = stored.id.value_or(-1), .name = stored.name, .type = {.kind = kind_of(stored, type)}};
  if (field.type.kind == TypeKind::decimal) {
    field.type.precision = static_cast<int>(type.getPrecision());
    field.type.scale = static_cast<int>(type.getScale());
  }
  for (std::size_t i = 0; i < stored.children.size(); ++i)
    field.type.fields.push_back(column_of(stored.children[i], *type.getSubtype(i)));
  name_children(field.type);
  return field;
}

template <typename Builder, typename Vector, typename Get>
ArrayPtr build(const std::shared_ptr<arrow::DataType>& type, const orc::ColumnVectorBatch& column,
               std::int64_t rows, Get get) {
  const auto& vector = dynamic_cast<const Vector&>(column);
  Builder builder(type, arrow::default_memory_pool());
  check(builder.Reserve(rows));
  for (std::int64_t row = 0; row < rows; ++row) {
    check(column.hasNulls && column.notNull[row] == 0 ? builder.AppendNull()
                                                      : builder.Append(get(vector, row)));
  }
  return checked(builder.Finish());
}

template <typename Builder, typename Vector>
ArrayPtr numbers(const std::shared_ptr<arrow::DataType>& type, const orc::ColumnVectorBatch& column,
                 std::int64_t rows) {
  return build<Builder, Vector>(type, column, rows, [](const Vector& vector, std::int64_t row) {
    return static_cast<Builder::value_type>(vector.data[row]);
  });
}

ArrayPtr timestamps(const StoredField& field, const orc::ColumnVectorBatch& column, std::int64_t rows) {
  const bool in_nanos = field.wanted_as != nullptr && field.wanted_as->is_timestamp() &&
                        field.wanted_as->ticks_per_second() == nanos_per_second;
  const std::int64_t per_second = in_nanos ? nanos_per_second : micros_per_second;
  return build<arrow::TimestampBuilder, orc::TimestampVectorBatch>(
      arrow::timestamp(in_nanos ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO), column, rows,
      [&](const auto& vector, std::int64_t row) {
        const Int128 ticks = (Int128{vector.data[row]} * per_second) +
                             (vector.nanoseconds[row] / (nanos_per_second / per_second));
        if (ticks < INT64_MIN || ticks > INT64_MAX)
          fail_invalid("a timestamp of {} is out of range", field.name);
        return static_cast<std::int64_t>(ticks);
      });
}

ArrayPtr decimals(const orc::Type& type, const orc::ColumnVectorBatch& column, std::int64_t rows) {
  const auto precision = static_cast<int>(type.getPrecision());
  const auto stored = checked(arrow::Decimal128Type::Make(precision, static_cast<int>(type.getScale())));
  if (precision <= 18) {
    return build<arrow::Decimal128Builder, orc::Decimal64VectorBatch>(
        stored, column, rows,
        [](const auto& vector, std::int64_t row) { return arrow::Decimal128(vector.values[row]); });
  }
  return build<arrow::Decimal128Builder, orc::Decimal128VectorBatch>(
      stored, column, rows, [](const auto& vector, std::int64_t row) {
        return arrow::Decimal128(vector.values[row].getHighBits(), vector.values[row].getLowBits());
      });
}

BufferPtr validity(const orc::ColumnVectorBatch& column, std::int64_t rows) {
  if (!column.hasNulls) return nullptr;
  return checked(arrow::internal::BytesToBits(std::span(
      reinterpret_cast<const std::uint8_t*>(column.notNull.data()), static_cast<std::size_t>(rows))));
}

ArrayPtr to_arrow(const StoredField& field, const orc::Type& type, const orc::ColumnVectorBatch& column,
                  std::int64_t rows);

/// `type` and `column` have the wanted fields only.
std::vector<ArrayPtr> struct_fields(const std::vector<StoredField>& fields, const orc::Type& type,
                                    const orc::ColumnVectorBatch& column, std::int64_t rows) {
  const auto& vectors = dynamic_cast<const orc::StructVectorBatch&>(column).fields;
  std::vector<ArrayPtr> arrays;
  for (const StoredField& field : fields) {
    if (!field.is_wanted) continue;
    const orc::ColumnVectorBatch& vector = *vectors.at(arrays.size());
    arrays.push_back(to_arrow(field, *type.getSubtype(arrays.size()), vector, rows));
  }
  return arrays;
}

ArrayPtr repeated_to_arrow(const StoredField& field, const orc::Type& type,
                           const orc::ColumnVectorBatch& column, const std::int64_t* offsets,
                           std::vector<const orc::ColumnVectorBatch*> vectors, std::int64_t rows) {
  if (!std::in_range<std::int32_t>(offsets[rows]))
    fail_invalid("column {} has too many elements", field.name);
  std::vector<ArrayPtr> children;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    children.push_back(to_arrow(field.children[i], *type.getSubtype(i), *vectors[i], offsets[rows]));
  }
  return make_repeated(arrow::Buffer::FromVector(std::vector<std::int32_t>(offsets, offsets + rows + 1)),
                       children, rows, validity(column, rows));
}

ArrayPtr to_arrow(const StoredField& field, const orc::Type& type, const orc::ColumnVectorBatch& column,
                  std::int64_t rows) {
  using Longs = orc::LongVectorBatch;
  switch (type.getKind()) {
    case orc::BOOLEAN: return numbers<arrow::BooleanBuilder, Longs>(arrow::boolean(), column, rows);
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT: return numbers<arrow::Int32Builder, Longs>(arrow::int32(), column, rows);
    case orc::LONG: return numbers<arrow::Int64Builder, Longs>(arrow::int64(), column, rows);
    case orc::DATE: return numbers<arrow::Date32Builder, Longs>(arrow::date32(), column, rows);
    case orc::FLOAT:
      return numbers<arrow::FloatBuilder, orc::DoubleVectorBatch>(arrow::float32(), column, rows);
    case orc::DOUBLE:
      return numbers<arrow::DoubleBuilder, orc::DoubleVectorBatch>(arrow::float64(), column, rows);
    case orc::DECIMAL: return decimals(type, column, rows);
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT: return timestamps(field, column, rows);
    case orc::UNION:
      throw Error(ErrorKind::unsupported, fmt::format("column {} is an ORC union", field.name));
    case orc::STRUCT: {
      std::vector<std::string> names;
      for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) names.push_back(type.getFieldName(i));
      return make_struct(names, struct_fields(field.children, type, column, rows), rows,
                         validity(column, rows));
    }
    case orc::LIST: {
      const auto& list = dynamic_cast<const orc::ListVectorBatch&>(column);
      return repeated_to_arrow(field, type, column, list.offsets.data(), {list.elements.get()}, rows);
    }
    case orc::MAP: {
      const auto& map = dynamic_cast<const orc::MapVectorBatch&>(column);
      return repeated_to_arrow(field, type, column, map.offsets.data(), {map.keys.get(), map.elements.get()},
                               rows);
    }
    default:
      return build<arrow::BinaryBuilder, orc::StringVectorBatch>(
          arrow::binary(), column, rows, [](const auto& vector, std::int64_t row) {
            return std::string_view(vector.data[row], vector.length[row]);
          });
  }
}

class OrcFile final : public StoredFile {
 public:
  explicit OrcFile(std::shared_ptr<const io::InputFile> input)
      : reader_(orc::createReader(std::make_unique<OrcInput>(std::move(input)), {})) {
    if (reader_->getType().getKind() != orc::STRUCT) fail_invalid("the file's rows are not structs");
    fields_ = describe_field(reader_->getType(), "", 0).children;
  }

  std::vector<Field> columns() const {
    return column_of({.children = fields_}, reader_->getType()).type.fields;
  }

  GroupCounts start(const Predicate& /*filter*/, FilePart part) override {
    row_count_ = static_cast<std::int64_t>(reader_->getNumberOfRows());
    const auto stripes = static_cast<std::int64_t>(reader_->getNumberOfStripes());
    std::vector<std::uint64_t> offsets;
    for (std::int64_t i = 0; i < stripes; ++i) {
      if (part.holds(i, stripes)) offsets.push_back(reader_->getStripe(i)->getOffset());
    }
    if (offsets.empty()) return {};
    std::list<std::uint64_t> columns;
    for (const StoredField* leaf : wanted_leaves(fields_)) columns.push_back(leaf->column);
    orc::RowReaderOptions options;
    rows_ = reader_->createRowReader(
        options.includeTypes(columns).range(offsets[0], offsets.back() - offsets[0] + 1));
    batch_ = rows_->createRowBatch(max_rows_per_batch / 8);
    return {std::ssize(offsets), std::ssize(offsets)};
  }

  std::optional<StoredRows> next() override {
    if (!rows_ || !rows_->next(*batch_)) return std::nullopt;
    const auto count = static_cast<std::int64_t>(batch_->numElements);
    return StoredRows{{struct_fields(fields_, rows_->getSelectedType(), *batch_, count), count},
                      static_cast<std::int64_t>(rows_->getRowNumber())};
  }

 private:
  std::unique_ptr<orc::Reader> reader_;
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> batch_;
};

}  // namespace

std::vector<Field> orc_columns(std::shared_ptr<const io::InputFile> input) {
  return OrcFile(std::move(input)).columns();
}

std::unique_ptr<StoredFile> open_orc(std::unique_ptr<io::InputFile> input) {
  return std::make_unique<OrcFile>(std::move(input));
}

}  // namespace icekeel::rows
