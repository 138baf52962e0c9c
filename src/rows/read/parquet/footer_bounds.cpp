#include "rows/read/parquet/footer_bounds.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/statistics.h>

#include "base/error.h"
#include "rows/arrow_status.h"
#include "rows/read/convert.h"
#include "rows/values.h"

namespace icekeel::rows {

std::optional<std::pair<Value, Value>> footer_bounds(const parquet::Statistics& statistics,
                                                     const Type& type) {
  std::shared_ptr<arrow::Scalar> least;
  std::shared_ptr<arrow::Scalar> greatest;
  if (!statistics.HasMinMax() || !parquet::arrow::StatisticsAsScalars(statistics, &least, &greatest).ok())
    return std::nullopt;
  const auto value_of = [&](const arrow::Scalar& scalar) {
    return value_at(*convert_primitive(checked(arrow::MakeArrayFromScalar(scalar, 1)), type), 0);
  };
  try {
    std::pair bounds(value_of(*least), value_of(*greatest));
    if (is_nan(bounds.first) || is_nan(bounds.second)) return std::nullopt;
    return bounds;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace icekeel::rows
