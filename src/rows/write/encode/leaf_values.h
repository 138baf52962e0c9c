#pragma once

#include "rows/write/column_metrics.h"
#include "rows/write/encode/shredding.h"

namespace parquet {
class ColumnWriter;
}

namespace icekeel::rows {

bool holds_nan(const arrow::Array& array, const Levels& levels);

/// Whether this sample repeats so few values that the column has too many for a dictionary to pay.
bool defeats_dictionary(const arrow::Array& array, const Levels& levels);

/// Writes one column's share of some rows, and adds the very same values to `metrics`. Throws on a decimal
/// that has more digits than its type.
void write_leaf(const Type& type, const arrow::Array& array, const Levels& levels,
                parquet::ColumnWriter& writer, ColumnMetrics& metrics);

}  // namespace icekeel::rows
