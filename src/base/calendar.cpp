#include "base/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "base/units.h"

namespace icekeel {
namespace {

// The calendar repeats every 400 years, so std::chrono need only handle one such era.
constexpr std::int64_t era_days = 146'097;
constexpr std::int64_t era_years = 400;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

std::optional<int> take_number(std::string_view& text, int digits, int largest) {
  int number = 0;
  for (; digits > 0; --digits) {
    if (!starts_with_digit(text)) return std::nullopt;
    number = (number * 10) + (text[0] - '0');
    text.remove_prefix(1);
  }
  return number <= largest ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> take_days(std::string_view& text) {
  const auto year = take_number(text, 4, 9999);
  const auto month = take(text, "-") ? take_number(text, 2, 12) : std::nullopt;
  const auto day = take(text, "-") ? take_number(text, 2, 31) : std::nullopt;
  if (!year || !month || !day || *month == 0) return std::nullopt;
  const CivilDate date{*year, *month, *day};
  const std::int64_t days = days_from_civil(date);
  return civil_from_days(days) == date ? std::optional(days) : std::nullopt;
}

std::optional<Instant> take_time_of_day(std::string_view& text) {
  const auto hour = take_number(text, 2, 23);
  const auto minute = take(text, ":") ? take_number(text, 2, 59) : std::nullopt;
  const auto second = take(text, ":") ? take_number(text, 2, 59) : 0;
  if (!hour || !minute || !second) return std::nullopt;
  Instant time{.epoch_seconds = (*hour * 3600) + (*minute * 60) + *second};
  if (take(text, ".")) {
    if (!starts_with_digit(text)) return std::nullopt;
    for (std::int64_t unit = nanos_per_second / 10; starts_with_digit(text); unit /= 10) {
      time.nanos += unit * *take_number(text, 1, 9);
    }
  }
  return time;
}

std::optional<int> parse_offset_seconds(std::string_view text) {
  text = trim(text);
  if (text.empty() || text == "Z" || text == "z" || text == "UTC") return 0;
  const bool behind = take(text, "-");
  if (!behind && !take(text, "+")) return std::nullopt;
  const auto hours = take_number(text, 2, 23);
  const auto minutes = take(text, ":") || !text.empty() ? take_number(text, 2, 59) : 0;
  if (!hours || !minutes || !text.empty()) return std::nullopt;
  return (behind ? -1 : 1) * ((*hours * 3600) + (*minutes * 60));
}

}  // namespace

CivilDate civil_from_days(std::int64_t days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days{std::chrono::days{remainder_down(days, era_days)}}};
  return {static_cast<int>(date.year()) + (divide_down(days, era_days) * era_years),
          static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::int64_t days_from_civil(const CivilDate& date) {
  const std::chrono::year year{static_cast<int>(remainder_down(date.year, era_years))};
  const std::chrono::sys_days day{year / date.month / date.day};
  return day.time_since_epoch().count() + (divide_down(date.year, era_years) * era_days);
}

std::string format_date(std::int64_t days) {
  const auto [year, month, day] = civil_from_days(days);
  if (year < 0 || year > 9999) return fmt::format("{:+05}-{:02}-{:02}", year, month, day);
  return fmt::format("{:04}-{:02}-{:02}", year, month, day);
}

std::string format_time_of_day(std::int64_t ticks, std::int64_t ticks_per_second) {
  const std::int64_t seconds = divide_down(ticks, ticks_per_second);
  std::string text = fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (const std::int64_t fraction = remainder_down(ticks, ticks_per_second); fraction != 0) {
    // Adding a whole second pads the fraction with zeros; its leading 1 is dropped.
    text += "." + std::to_string(ticks_per_second + fraction).substr(1);
  }
  return text;
}

std::string format_timestamp(std::int64_t ticks, std::int64_t ticks_per_second) {
  const std::int64_t ticks_per_day = ticks_per_second * seconds_per_day;
  return format_date(divide_down(ticks, ticks_per_day)) + "T" +
         format_time_of_day(remainder_down(ticks, ticks_per_day), ticks_per_second);
}

std::string format_instant(std::int64_t epoch_ms) {
  return format_timestamp(epoch_ms, second_ms) + "+00:00";
}

std::string format_minute(std::int64_t epoch_ms) {
  const std::int64_t minutes = remainder_down(epoch_ms, day_ms) / minute_ms;
  return fmt::format("{} {:02}:{:02} UTC", format_date(divide_down(epoch_ms, day_ms)), minutes / 60,
                     minutes % 60);
}

std::optional<Instant> parse_instant(std::string_view text) {
  const auto days = take_days(text);
  if (!days) return std::nullopt;
  if (text.empty()) return Instant{.epoch_seconds = *days * seconds_per_day};
  if (!take(text, "T") && !take(text, "t") && !take(text, " ")) return std::nullopt;
  auto instant = take_time_of_day(text);
  const auto offset_seconds = parse_offset_seconds(text);
  if (!instant || !offset_seconds) return std::nullopt;
  instant->epoch_seconds += (*days * seconds_per_day) - *offset_seconds;
  return instant;
}

std::int64_t current_time_ms() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace icekeel
