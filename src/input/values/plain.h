#pragma once

// Fast parsers for values in the canonical forms that programs write, which most files use. Each function
// returns nothing for any other form, and is cheap enough to try first.

#include <charconv>
#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>

#include "base/calendar.h"

namespace icekeel::input {

template <typename Number>
[[gnu::always_inline]] inline std::optional<Number> whole_text_as(std::string_view text) {
  Number number = 0;
  if constexpr (std::is_integral_v<Number>) {
    // So few digits cannot overflow, which avoids the library's check on each digit.
    if (!text.empty() && text.size() <= std::numeric_limits<Number>::digits10 && text.front() != '-') {
      for (const char c : text) {
        if (c < '0' || c > '9') return std::nullopt;
        number = (number * 10) + (c - '0');
      }
      return number;
    }
  }
  const char* const first = std::to_address(text.begin());
  const auto [end, failure] = std::from_chars(first, first + text.size(), number);
  return failure == std::errc() && end == first + text.size() ? std::optional(number) : std::nullopt;
}

[[gnu::always_inline]] inline std::optional<bool> plain_boolean(std::string_view text) {
  return text == "true" ? std::optional(true) : text == "false" ? std::optional(false) : std::nullopt;
}

/// Parses up to nine digits from `at`. Returns -1 if any character is not a digit.
[[gnu::always_inline]] inline int digits_at(std::string_view text, std::size_t at, std::size_t count) {
  int number = 0;
  for (const char c : text.substr(at, count)) {
    if (c < '0' || c > '9') return -1;
    number = (number * 10) + (c - '0');
  }
  return number;
}

/// "2026-01-31", in days since 1970.
[[gnu::always_inline]] inline std::optional<std::int32_t> plain_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const int year = digits_at(text, 0, 4);
  const int month = digits_at(text, 5, 2);
  const int day = digits_at(text, 8, 2);
  if (year < 0 || month < 0 || day < 0) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

/// "2026-01-31T12:00:00" or with a space for the T, then perhaps up to six decimals and a Z; in microseconds.
[[gnu::always_inline]] inline std::optional<std::int64_t> plain_timestamp(std::string_view text) {
  constexpr std::size_t whole_length = 19;
  constexpr std::size_t max_decimals = 6;
  if (text.ends_with('Z')) text.remove_suffix(1);
  if (text.size() < whole_length || (text[10] != 'T' && text[10] != ' ') || text[13] != ':' ||
      text[16] != ':')
    return std::nullopt;
  int micros = 0;
  if (text.size() > whole_length) {
    const std::size_t decimals = text.size() - whole_length - 1;
    if (text[whole_length] != '.' || decimals == 0 || decimals > max_decimals) return std::nullopt;
    micros = digits_at(text, whole_length + 1, decimals);
    for (std::size_t i = decimals; i < max_decimals; ++i) micros *= 10;
  }
  const auto days = plain_date(text.substr(0, 10));
  const int hour = digits_at(text, 11, 2);
  const int minute = digits_at(text, 14, 2);
  const int second = digits_at(text, 17, 2);
  if (!days || micros < 0 || hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59)
    return std::nullopt;
  const int seconds_of_day = (hour * 3600) + (minute * 60) + second;
  return (((*days * seconds_per_day) + seconds_of_day) * micros_per_second) + micros;
}

}  // namespace icekeel::input
