#include "rows/read/convert.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/units.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

/// The same buffers under a type of the same layout.
ArrayPtr relabel(const arrow::Array& array, std::shared_ptr<arrow::DataType> type) {
  const auto data = array.data()->Copy();
  data->type = std::move(type);
  return arrow::MakeArray(data);
}

/// Refuses a value that does not fit.
ArrayPtr cast(const arrow::Array& array, const std::shared_ptr<arrow::DataType>& type) {
  return checked(arrow::compute::Cast(array, type));
}

std::int64_t ticks_per_day(const arrow::DataType& stored, const Type& type) {
  const auto of_unit = [](arrow::TimeUnit::type unit) {
    return seconds_per_day * static_cast<std::int64_t>(power_of_ten(3 * static_cast<int>(unit)));
  };
  switch (stored.id()) {
    case arrow::Type::DATE32: return 1;
    case arrow::Type::TIMESTAMP: return of_unit(static_cast<const arrow::TimestampType&>(stored).unit());
    case arrow::Type::TIME32:
    case arrow::Type::TIME64: return of_unit(static_cast<const arrow::TimeType&>(stored).unit());
    default: return seconds_per_day * type.ticks_per_second();
  }
}

ArrayPtr rescale(const arrow::Array& stored, const Type& type) {
  const std::int64_t from = ticks_per_day(*stored.type(), type);
  const std::int64_t to = seconds_per_day * type.ticks_per_second();
  if (from == to) return relabel(stored, arrow_type(type));

  BufferPtr buffer = checked(arrow::AllocateBuffer(stored.length() * std::int64_t{sizeof(std::int64_t)}));
  auto* ticks = buffer->mutable_data_as<std::int64_t>();
  const bool is_narrow = stored.type()->byte_width() == 4;
  for (std::int64_t row = 0; row < stored.length(); ++row) {
    const std::int64_t value = stored.IsNull(row) ? 0
                               : is_narrow        ? stored.data()->GetValues<std::int32_t>(1)[row]
                                                  : stored.data()->GetValues<std::int64_t>(1)[row];
    if (from > to) {
      ticks[row] = divide_down(value, from / to);
    } else if (__builtin_mul_overflow(value, to / from, &ticks[row])) {
      fail_invalid("the {} {} is beyond the range of {}", stored.type()->ToString(), value, to_string(type));
    }
  }
  return arrow::MakeArray(
      arrow::ArrayData::Make(arrow_type(type), stored.length(), {validity_of(stored), std::move(buffer)}));
}

/// Returns null if `stored` is not a valid physical form of the type.
ArrayPtr try_convert(const arrow::Array& stored, const Type& type,
                     const std::shared_ptr<arrow::DataType>& wanted) {
  using Id = arrow::Type;
  const Id::type id = stored.type_id();
  const bool is_bytes = id == Id::STRING || id == Id::BINARY;
  if (type.is_timestamp()) {
    return id == Id::TIMESTAMP || id == Id::DATE32 || id == Id::INT64 ? rescale(stored, type) : nullptr;
  }
  switch (type.kind) {
    case TypeKind::int32:
    case TypeKind::int64: return arrow::is_integer(id) ? cast(stored, wanted) : nullptr;
    case TypeKind::float32: return id == Id::HALF_FLOAT ? cast(stored, wanted) : nullptr;
    case TypeKind::float64: return arrow::is_floating(id) ? cast(stored, wanted) : nullptr;
    case TypeKind::decimal:
      if (!arrow::is_decimal(id)) return nullptr;
      if (id == Id::DECIMAL128 &&
          static_cast<const arrow::DecimalType&>(*stored.type()).scale() == type.scale &&
          static_cast<const arrow::DecimalType&>(*stored.type()).precision() <= type.precision) {
        return relabel(stored, wanted);
      }
      return cast(stored, wanted);
    case TypeKind::date: return id == Id::INT32 ? relabel(stored, wanted) : nullptr;
    case TypeKind::time:
      return id == Id::TIME32 || id == Id::TIME64 || id == Id::INT64 ? rescale(stored, type) : nullptr;
    case TypeKind::uuid:
    case TypeKind::fixed: return is_bytes ? cast(stored, wanted) : nullptr;
    case TypeKind::string:
    case TypeKind::binary:
    case TypeKind::geometry:
    case TypeKind::geography:
      if (id == Id::FIXED_SIZE_BINARY) return relabel(*cast(stored, arrow::binary()), wanted);
      return is_bytes ? relabel(stored, wanted) : nullptr;
    default: return nullptr;
  }
}

}  // namespace

ArrayPtr convert_primitive(const ArrayPtr& stored, const Type& type) {
  const auto wanted = arrow_type(type);
  if (stored->type()->Equals(*wanted)) return stored;
  if (stored->type_id() == arrow::Type::DICTIONARY) {
    if (stored->data()->dictionary->type->Equals(*wanted)) return stored;
    const auto data = stored->data()->Copy();
    data->type = arrow::dictionary(arrow::int32(), wanted);
    data->dictionary = convert_primitive(arrow::MakeArray(data->dictionary), type)->data();
    return arrow::MakeArray(data);
  }
  if (stored->type_id() == arrow::Type::NA) return repeated(type, {}, stored->length());
  if (ArrayPtr converted = try_convert(*stored, type, wanted)) return converted;
  fail_invalid("the column is stored as {}, which cannot be read as {}", stored->type()->ToString(),
               to_string(type));
}

}  // namespace icekeel::rows
