#pragma once

#include "rows/batch.h"
#include "rows/read/parquet/parquet_notes.h"

namespace icekeel::input {

/// Rebases the dates and timestamps of a column, which has a table's types, from Spark's legacy calendar.
/// Returns the same array if no value changes. Throws for a timestamp that only Java's time zone rules could
/// convert.
rows::ArrayPtr in_gregorian_calendar(const rows::ArrayPtr& column, const rows::SparkCalendar& calendar);

}  // namespace icekeel::input
