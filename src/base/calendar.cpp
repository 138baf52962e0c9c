#include "base/calendar.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "base/units.h"

namespace icekeel::inline base {
namespace {

// The calendar repeats every 400 years, so std::chrono need only handle one such era.
constexpr std::int64_t era_days = 146'097;
constexpr std::int64_t era_years = 400;

/// Whether `text` has `shape` at `offset`, where each 0 of the shape stands for any digit.
bool has_shape(std::string_view text, std::size_t offset, std::string_view shape) {
  const auto fits = [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  return offset <= text.size() && std::ranges::equal(text.substr(offset, shape.size()), shape, fits);
}

/// Fills in the parts that ISO 8601 lets a writer omit. Also rejects forms that Abseil would accept and we
/// might misread: short fields, signed years, "infinite-future", a leap second, a fraction of a minute, and
/// seconds in an offset.
std::optional<std::string> as_rfc3339(std::string_view text) {
  constexpr std::size_t date_end = 10;
  constexpr std::size_t minute_end = 16;
  constexpr std::size_t max_zone_length = 6;
  if (!has_shape(text, 0, "0000-00-00") || text.contains('\0')) return std::nullopt;
  std::string full(text);
  if (full.size() == date_end) full += "T00:00";
  if (full[date_end] == 't' || full[date_end] == ' ') full[date_end] = 'T';
  if (!has_shape(full, date_end, "T00:00")) return std::nullopt;
  if (has_shape(full, minute_end, ".")) return std::nullopt;
  if (!has_shape(full, minute_end, ":")) full.insert(minute_end, ":00");
  if (!has_shape(full, minute_end, ":00") || full[minute_end + 1] > '5') return std::nullopt;
  const std::size_t time_end = std::min(full.find_first_not_of(".0123456789", minute_end + 1), full.size());
  const std::string_view zone = trim(std::string_view(full).substr(time_end));
  if (zone.empty() || zone == "UTC" || zone == "Z" || zone == "z") return full.substr(0, time_end) + "Z";
  if (zone.size() > max_zone_length || !(zone.starts_with('+') || zone.starts_with('-'))) return std::nullopt;
  return full.substr(0, time_end).append(zone);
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
  const auto full = as_rfc3339(text);
  absl::Time time;
  if (!full || !absl::ParseTime("%E4Y-%m-%dT%H:%M:%E*S%Ez", *full, &time, nullptr)) return std::nullopt;
  const std::int64_t seconds = absl::ToUnixSeconds(time);
  return Instant{seconds, absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(seconds))};
}

std::int64_t current_time_ms() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace icekeel::inline base
