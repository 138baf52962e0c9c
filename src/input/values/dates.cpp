#include "input/values/dates.h"

#include <algorithm>
#include <chrono>
#include <span>

#include "base/calendar.h"
#include "base/text.h"
#include "input/values/numbers.h"

namespace icekeel::input {
namespace {

constexpr std::array<std::string_view, 12> month_names = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> day_names = {"monday", "tuesday",  "wednesday", "thursday",
                                                       "friday", "saturday", "sunday"};

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  std::optional<WrittenTime> scan() {
    const std::string_view whole = rest_;
    if (take_time()) return rest_.empty() ? std::optional(time_) : std::nullopt;
    rest_ = whole;
    time_ = {};
    if (take_name(day_names) > 0) skip(", ");
    if (!take_date()) return std::nullopt;
    time_.has_date = true;
    if (rest_.empty()) return time_;
    if (!accept('T') && !accept('t') && !skip(", ")) return std::nullopt;
    return take_time() && rest_.empty() ? std::optional(time_) : std::nullopt;
  }

 private:
  struct Part {
    int value = 0;
    /// Zero for a month's name, or if there is no part.
    std::size_t digits = 0;
    bool is_name = false;
  };

  bool accept(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool skip(std::string_view any) {
    const std::size_t count = std::min(rest_.find_first_not_of(any), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

  std::string_view word() const {
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    return rest_.substr(0, std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
  }

  bool accept_word(std::initializer_list<std::string_view> choices) {
    const std::string_view next = word();
    if (next.empty() || next.size() > 3 || !std::ranges::contains(choices, lowercase(next))) return false;
    rest_.remove_prefix(next.size());
    return true;
  }

  /// From 1, or zero. Three letters or more will do.
  int take_name(std::span<const std::string_view> names) {
    const std::string_view next = word();
    if (next.size() < 3 || next.size() > 9) return 0;
    const std::string lower = lowercase(next);
    const auto found =
        std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(lower); });
    if (found == names.end()) return 0;
    rest_.remove_prefix(next.size());
    return static_cast<int>(found - names.begin()) + 1;
  }

  Part take_number(std::size_t max_digits) {
    Part part;
    for (; part.digits < max_digits && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; ++part.digits) {
      part.value = (part.value * 10) + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return part;
  }

  Part take_part() {
    const Part number = take_number(4);
    if (number.digits == 0) {
      const int month = take_name(month_names);
      return {.value = month, .is_name = month > 0};
    }
    if (number.digits <= 2 && !rest_.empty() && rest_[0] > 'Z') accept_word({"st", "nd", "rd", "th"});
    return number;
  }

  bool take_date() {
    std::array<Part, 3> parts;
    std::array<char, 2> separators{};
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i] = take_part();
      time_.parts[i] = parts[i].value;
      if (parts[i].digits == 0 && !parts[i].is_name) return false;
      if (i == separators.size()) break;
      separators[i] = rest_.empty() ? '\0' : rest_[0];
      if (!accept('-') && !accept('/') && !skip("., ") && !parts[i].is_name && word().empty()) return false;
    }
    const auto is_short = [](const Part& part) { return part.digits == 1 || part.digits == 2; };
    const bool has_name = parts[0].is_name || parts[1].is_name;
    if (!has_name && (separators[0] != separators[1] || !std::string_view("-/.").contains(separators[0])))
      return false;
    if (parts[0].digits == 4) {
      time_.order = DateOrder::ymd;
      return (is_short(parts[1]) || parts[1].is_name) && is_short(parts[2]);
    }
    time_.has_short_year = parts[2].digits == 2;
    if (!time_.has_short_year && parts[2].digits != 4) return false;
    if (has_name) {
      time_.order = parts[0].is_name ? DateOrder::mdy : DateOrder::dmy;
      return is_short(parts[parts[0].is_name ? 1 : 0]);
    }
    if (separators[0] == '.') time_.order = DateOrder::dmy;
    // 1.2.10 is a version.
    if (time_.has_short_year && separators[0] != '/') return parts[0].digits == 2 && parts[1].digits == 2;
    return is_short(parts[0]) && is_short(parts[1]);
  }

  bool take_time() {
    Part hour = take_number(2);
    if (hour.digits == 0 || !accept(':')) return false;
    const Part minute = take_number(2);
    const bool has_seconds = accept(':');
    const Part second = has_seconds ? take_number(2) : Part{.digits = 2};
    if (minute.digits != 2 || second.digits != 2 || minute.value > 59 || second.value > 59) return false;
    std::int64_t nanos = 0;
    if (accept('.') || accept(',')) {
      Part fraction = take_number(9);
      // 10:21.5 may be half a minute, or a spreadsheet's minutes and seconds.
      if (fraction.digits == 0 || !has_seconds) return false;
      for (nanos = fraction.value; fraction.digits < 9; ++fraction.digits) nanos *= 10;
    }
    rest_ = trim_spaces(rest_);
    if (const bool is_morning = accept_word({"am"}); is_morning || accept_word({"pm"})) {
      if (hour.value < 1 || hour.value > 12) return false;
      hour.value = (hour.value % 12) + (is_morning ? 0 : 12);
      skip(" ");
    }
    time_.has_time = true;
    time_.nanos_of_day =
        (((hour.value * 3600) + (minute.value * 60) + second.value) * nanos_per_second) + nanos;
    return hour.value < 24 && take_zone();
  }

  bool take_zone() {
    if (accept('Z') || accept_word({"z", "utc", "gmt"})) time_.offset_seconds = 0;
    const bool is_behind = accept('-');
    if (!is_behind && !accept('+')) return true;
    const Part hours = take_number(2);
    const Part minutes = accept(':') || !rest_.empty() ? take_number(2) : Part{.digits = 2};
    time_.offset_seconds = (is_behind ? -1 : 1) * ((hours.value * 3600) + (minutes.value * 60));
    return hours.digits > 0 && hours.value < 24 && minutes.digits == 2 && minutes.value < 60;
  }

  std::string_view rest_;
  WrittenTime time_;
};

}  // namespace

std::optional<WrittenTime> read_written_time(std::string_view text) {
  return TimeScanner(trim_spaces(text)).scan();
}

std::optional<std::int64_t> days_of(const WrittenTime& time, DateOrder order, std::int64_t century_from) {
  auto [year, month, day] = time.parts;
  order = time.order.value_or(order);
  if (order == DateOrder::ymd && !time.order && !time.has_short_year) return std::nullopt;
  if (order != DateOrder::ymd) std::swap(year, day);
  if (order == DateOrder::mdy) std::swap(month, day);
  if (time.has_short_year) year = static_cast<int>(century_from + remainder_down(year - century_from, 100));
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

}  // namespace icekeel::input
