#pragma once

#include "rows/write/column_metrics.h"
#include "rows/write/encode/shredding.h"

namespace parquet {
class ColumnWriter;
}

namespace icekeel::rows {

bool holds_nan(const arrow::Array& array, const Levels& levels);

/// Whether this sample has so few repeats that the column has too many distinct values for a dictionary to
/// help.
bool defeats_dictionary(const arrow::Array& array, const Levels& levels);

/// Writes one leaf column of some rows, and adds the same values to `metrics`. Throws on a decimal that has
/// more digits than its type allows.
void write_leaf(const Type& type, const arrow::Array& array, const Levels& levels,
                parquet::ColumnWriter& writer, ColumnMetrics& metrics);

}  // namespace icekeel::rows
