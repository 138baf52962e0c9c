#pragma once

// Parses dates and times as people and spreadsheets write them.

#include <array>
#include <optional>
#include <string_view>

#include "input/options.h"

namespace icekeel::input {

/// The parts of a date or time as written, before the order of day and month is decided.
struct WrittenTime {
  bool has_date = false;
  /// In the order written.
  std::array<int, 3> parts{};
  /// Absent where the text does not show the order, as in 01/02/2024.
  std::optional<DateOrder> order;
  bool has_short_year = false;

  bool has_time = false;
  std::int64_t nanos_of_day = 0;
  std::optional<int> offset_seconds;
};

/// A date, a time of day or both: "2024-01-31T13:05:00Z", "31.01.2024 13:05", "1/31/2024 1:05 PM",
/// "Wed, 31 Jan 2024", "January 31st, 2024".
std::optional<WrittenTime> read_written_time(std::string_view text);

/// Returns the days since 1970, if the date exists. `order` is used only if the text shows no order, and
/// `century_from` only for a two-digit year.
std::optional<std::int64_t> days_of(const WrittenTime& time, DateOrder order, std::int64_t century_from);

}  // namespace icekeel::input
