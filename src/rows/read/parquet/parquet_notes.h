#pragma once

// What a Parquet file that belongs to no table says of its values, beyond their types.

#include <memory>

#include "io/store.h"

namespace icekeel::rows {

/// Which values of a file use Spark's legacy calendar. Spark 2, and later releases in LEGACY mode, use the
/// Julian calendar for dates before 1582.
struct SparkCalendar {
  bool has_old_dates = false;
  bool has_old_timestamps = false;
  /// The writer's zone was UTC. In any other, its timestamps before 1900 follow rules that only Java has.
  bool is_in_utc = false;
};

/// Facts about a Parquet file that affect how its dates and timestamps must be read.
struct ParquetNotes {
  SparkCalendar calendar;
  /// An INT96 timestamp has nanoseconds, which reading it drops.
  bool has_int96_nanoseconds = false;
};

/// Reads the footer, and any INT96 columns that Spark did not write.
ParquetNotes read_parquet_notes(std::shared_ptr<const io::InputFile> input);

}  // namespace icekeel::rows
