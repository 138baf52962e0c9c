#include "policy/windows.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"

namespace icekeel::policy {
namespace {

constexpr std::array<std::string_view, 7> weekday_names = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};

std::optional<std::int64_t> parse_clock_time(const std::string& text) {
  if (text.size() != 5 || text[2] != ':') return std::nullopt;
  const auto hours = parse_integer(text.substr(0, 2));
  const auto minutes = parse_integer(text.substr(3));
  if (hours < 0 || minutes < 0 || minutes > 59) return std::nullopt;
  const std::int64_t time_ms = (*hours * hour_ms) + (*minutes * minute_ms);
  return time_ms <= day_ms ? std::optional(time_ms) : std::nullopt;
}

std::optional<std::bitset<7>> parse_weekdays(std::string_view text) {
  std::bitset<7> days;
  for (const std::string& part : split(text, ',')) {
    const std::vector<std::string> ends = split(part, '-');
    if (ends.empty() || ends.size() > 2) return std::nullopt;
    const auto first = std::ranges::find(weekday_names, trim(ends.front())) - weekday_names.begin();
    const auto last = std::ranges::find(weekday_names, trim(ends.back())) - weekday_names.begin();
    if (first == 7 || last == 7) return std::nullopt;
    for (auto day = first; day != last; day = (day + 1) % 7) days.set(day);
    days.set(last);
  }
  return days;
}

}  // namespace

std::optional<Window> parse_window(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  const std::size_t space = lower.rfind(' ');
  const auto days = parse_weekdays(space == std::string::npos ? "mon-sun" : lower.substr(0, space));
  const std::vector<std::string> times = split(lower.substr(space + 1), '-');
  if (!days || times.size() != 2) return std::nullopt;
  const auto start_ms = parse_clock_time(times[0]);
  const auto end_ms = parse_clock_time(times[1]);
  if (!start_ms || !end_ms || start_ms == end_ms || start_ms == day_ms) return std::nullopt;
  return Window{*days, *start_ms, *end_ms - *start_ms + (end_ms < start_ms ? day_ms : 0)};
}

std::int64_t open_for_ms(std::span<const Window> windows, std::int64_t now_ms) {
  constexpr std::int64_t first_weekday = 3;  // 1970 began on a Thursday.
  std::int64_t until_ms = now_ms;
  // One window may open just as another closes.
  for (std::int64_t before_ms = now_ms - 1; until_ms > before_ms && until_ms - now_ms < day_ms;) {
    before_ms = until_ms;
    for (const Window& window : windows) {
      const std::int64_t day = divide_down(before_ms - window.start_ms, day_ms);
      if (window.days[remainder_down(day + first_weekday, 7)])
        until_ms = std::max(until_ms, (day * day_ms) + window.start_ms + window.length_ms);
    }
  }
  return std::min(until_ms - now_ms, day_ms);
}

std::optional<std::int64_t> next_open_ms(std::span<const Window> windows, std::int64_t now_ms) {
  if (open_for_ms(windows, now_ms) > 0) return now_ms;
  std::optional<std::int64_t> next_ms;
  const std::int64_t today = divide_down(now_ms, day_ms);
  for (std::int64_t day = today; day <= today + 7 && !next_ms; ++day) {
    for (const Window& window : windows) {
      const std::int64_t start_ms = (day * day_ms) + window.start_ms;
      if (start_ms > now_ms && open_for_ms(windows, start_ms) > 0)
        next_ms = std::min(next_ms.value_or(start_ms), start_ms);
    }
  }
  return next_ms;
}

}  // namespace icekeel::policy
