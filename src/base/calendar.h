#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::inline base {

constexpr std::int64_t micros_per_second = 1'000'000;
constexpr std::int64_t nanos_per_second = 1'000'000'000;
constexpr std::int64_t seconds_per_day = 86'400;

/// A day of the proleptic Gregorian calendar. `std::chrono` stops at the year 32767, and Iceberg's dates
/// do not.
struct CivilDate {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
  bool operator==(const CivilDate&) const = default;
};

/// Days count from 1970-01-01, and must lie within 2^60 of it.
CivilDate civil_from_days(std::int64_t days);
std::int64_t days_from_civil(const CivilDate& date);

/// These three format as ISO 8601. `ticks_per_second` is a power of ten. A fraction of zero is omitted.
std::string format_date(std::int64_t days);
std::string format_time_of_day(std::int64_t ticks, std::int64_t ticks_per_second);
std::string format_timestamp(std::int64_t ticks, std::int64_t ticks_per_second);
/// Formats an instant as "2026-01-31T05:41:14.250+00:00".
std::string format_instant(std::int64_t epoch_ms);
/// Formats an instant as "2026-01-31 05:41 UTC", for use in sentences.
std::string format_minute(std::int64_t epoch_ms);

/// A point in time, parsed from a date with an optional time of day and zone.
struct Instant {
  std::int64_t epoch_seconds = 0;
  std::int64_t nanos = 0;
  std::int64_t epoch_ms() const { return (epoch_seconds * 1000) + (nanos / 1'000'000); }
};
/// Reads ISO 8601, with `T` or a space before the time. No zone means UTC.
std::optional<Instant> parse_instant(std::string_view text);

/// Reads the wall clock. Only the top layer calls this; lower layers receive the time as a value.
std::int64_t current_time_ms();

}  // namespace icekeel::inline base
