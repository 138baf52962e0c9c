#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::inline base {

constexpr std::int64_t kib = 1024;
constexpr std::int64_t mib = 1024 * kib;
constexpr std::int64_t gib = 1024 * mib;

constexpr std::int64_t second_ms = 1000;
constexpr std::int64_t minute_ms = 60 * second_ms;
constexpr std::int64_t hour_ms = 60 * minute_ms;
constexpr std::int64_t day_ms = 24 * hour_ms;

/// Bytes from "1048576", "128MiB", "128MB" or "128m". Every unit is binary, as in Spark.
std::optional<std::int64_t> parse_size(std::string_view text);
/// Milliseconds from "500ms", "0s", "15m", "36h", "7d" or "2w".
std::optional<std::int64_t> parse_age(std::string_view text);

/// "512 B", "1.5 MiB".
std::string format_bytes(std::int64_t bytes);
/// "1,234,567".
std::string format_count(std::int64_t count);
/// "1 file", "1,200 files".
std::string counted(std::int64_t count, std::string_view noun);
/// "90 seconds", "4 hours", "5 days".
std::string format_duration(std::int64_t duration_ms);
/// "52%", from 0.52.
std::string format_percent(double share);

/// `part / whole`, or nothing when `whole` is zero: unknown is not zero.
std::optional<double> ratio(std::int64_t part, std::int64_t whole);

/// Truncates `value` to an integer, clamped far enough inside 64 bits that it can be added to a timestamp.
std::int64_t to_whole(double value);

/// Floor division. The divisor must be positive.
constexpr std::int64_t divide_down(std::int64_t dividend, std::int64_t divisor) {
  return (dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t divide_up(std::int64_t dividend, std::int64_t divisor) {
  return (dividend / divisor) + (dividend % divisor > 0 ? 1 : 0);
}
/// The remainder of `divide_down`: never negative.
constexpr std::int64_t remainder_down(std::int64_t dividend, std::int64_t divisor) {
  const std::int64_t remainder = dividend % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

}  // namespace icekeel::inline base
