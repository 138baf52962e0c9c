#pragma once

#include "rows/batch.h"
#include "rows/read/parquet/parquet_notes.h"

namespace icekeel::input {

/// A column in a table's types, with each date and timestamp as its writer meant it. It is the same array if
/// none has to move. Throws for a timestamp that only Java could place.
rows::ArrayPtr in_gregorian_calendar(const rows::ArrayPtr& column, const rows::SparkCalendar& calendar);

}  // namespace icekeel::input
