#include "edit/merge/order/text_order.h"

#include <algorithm>
#include <tuple>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "format/values/value.h"
#include "input/values/dates.h"
#include "input/values/numbers.h"

namespace icekeel::edit {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr auto no_order = std::partial_ordering::unordered;

/// What the readings so far say.
class Agreement {
 public:
  void add(std::optional<std::partial_ordering> reading) {
    if (reading) agreed_ = !agreed_ || *agreed_ == *reading ? *reading : no_order;
  }
  std::optional<std::partial_ordering> result() const { return agreed_; }

 private:
  std::optional<std::partial_ordering> agreed_;
};

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_hex_text(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

/// Compares two integers written in any one base.
std::strong_ordering compare_whole(std::string_view a, std::string_view b) {
  for (std::string_view* digits : {&a, &b})
    digits->remove_prefix(std::min(digits->find_first_not_of('0'), digits->size()));
  return std::pair(a.size(), a) <=> std::pair(b.size(), b);
}

/// The sign, the place of the point, and the significant digits.
std::tuple<int, std::int64_t, std::string> split_number(std::string_view plain) {
  const std::size_t mark = std::min(plain.find_first_of("eE"), plain.size());
  const std::string exponent = replace_all(plain.substr(std::min(mark + 1, plain.size())), "+", "");
  std::string digits(plain.substr(0, mark));
  std::erase(digits, '-');
  const std::size_t point = std::min(digits.find('.'), digits.size());
  std::erase(digits, '.');
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return {};
  constexpr std::int64_t farthest = 1'000'000'000;
  return {plain.starts_with('-') ? -1 : 1,
          static_cast<std::int64_t>(point - first) +
              std::clamp(parse_integer(exponent).value_or(0), -farthest, farthest),
          digits.substr(first, digits.find_last_not_of('0') + 1 - first)};
}

std::optional<std::partial_ordering> as_numbers(std::string_view a, std::string_view b, char decimal_mark) {
  const auto first = input::read_number(a, decimal_mark);
  const auto second = input::read_number(b, decimal_mark);
  if (!first || !second || first->currency != second->currency) return std::nullopt;
  const auto left = split_number(first->plain);
  const auto right = split_number(second->plain);
  return std::get<0>(left) < 0 && std::get<0>(right) < 0 ? right <=> left : left <=> right;
}

std::optional<std::partial_ordering> as_times(const input::WrittenTime& a, const input::WrittenTime& b,
                                              std::optional<input::DateOrder> date_order) {
  if (a.has_date != b.has_date) return no_order;
  Agreement readings;
  for (const input::DateOrder order : {input::DateOrder::dmy, input::DateOrder::mdy, input::DateOrder::ymd}) {
    const auto nanos_of = [&](const input::WrittenTime& time) {
      const auto day =
          time.has_date ? input::days_of(time, date_order.value_or(order), /*century_from=*/1970) : 0;
      return day.transform([&](std::int64_t days) {
        return (Int128{(days * seconds_per_day) - time.offset_seconds.value_or(0)} * nanos_per_second) +
               time.nanos_of_day;
      });
    };
    const auto first = nanos_of(a);
    const auto second = nanos_of(b);
    if (!first || !second) continue;
    // Compared with a time that has a zone, a time without one may be in any zone.
    const Int128 slack = a.offset_seconds.has_value() == b.offset_seconds.has_value()
                             ? 0
                             : Int128{14} * 3600 * nanos_per_second;
    readings.add(*first - slack <=> *second);
    readings.add(*first + slack <=> *second);
  }
  return readings.result();
}

std::partial_ordering compare_part(std::string_view a, std::string_view b) {
  if (a == b) return std::partial_ordering::equivalent;
  if (a.empty() || b.empty()) return no_order;
  if (is_hex_text(a) && is_hex_text(b)) return compare_whole(lowercase(a), lowercase(b));
  // An id of fixed width, such as a ULID.
  if (a.size() == b.size()) return (a <=> b) == (lowercase(a) <=> lowercase(b)) ? a <=> b : no_order;
  const std::size_t letters = a.find_last_not_of(decimal_digits) + 1;
  if (letters == a.size() || b.find_last_not_of(decimal_digits) + 1 != letters || letters == b.size() ||
      a.substr(0, letters) != b.substr(0, letters))
    return no_order;
  return compare_whole(a.substr(letters), b.substr(letters));
}

/// As versions and log offsets: "3.10", "0/16B3748", "mysql-bin.000003:154".
std::optional<std::partial_ordering> as_parts(std::string_view a, std::string_view b) {
  for (const std::string_view text : {a, b}) {
    if (text.find_first_of(" ,") != std::string_view::npos || text.starts_with('-')) return std::nullopt;
  }
  const auto take_part = [](std::string_view& text) {
    const auto end =
        std::ranges::find_if(text, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
    const std::string_view part = text.substr(0, end - text.begin());
    text.remove_prefix(part.size());
    return part;
  };
  for (;;) {
    if (const auto order = compare_part(take_part(a), take_part(b)); order != 0) return order;
    if (a.empty() && b.empty()) return std::partial_ordering::equivalent;
    if (a.empty() || b.empty()) {
      // "3.9.1" follows "3.9", but "3.9-rc1" need not.
      const std::string_view rest = a.empty() ? b : a;
      if (rest.find_first_not_of(".0123456789") != std::string_view::npos) return no_order;
      if (rest.find_first_not_of(".0") == std::string_view::npos) return std::partial_ordering::equivalent;
      return a.size() <=> b.size();
    }
    if (a.front() != b.front()) return no_order;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
}

/// Whole numbers of one width, and ISO times of one form and zone, which is nearly all that feeds hold.
bool is_in_order_of_bytes(std::string_view a, std::string_view b) {
  const auto is_alike = [](char x, char y) { return x == y || (is_decimal_digit(x) && is_decimal_digit(y)); };
  if (!std::ranges::equal(a, b, is_alike)) return false;
  if (a.find_first_not_of(decimal_digits) == std::string_view::npos) return true;
  if (a.size() < 10 || a.find_first_not_of(decimal_digits) != 4 || a[4] != '-' || a[7] != '-') return false;
  const std::size_t zone = std::min(a.find_first_not_of("0123456789:.T ", 10), a.size());
  return a.substr(zone) == b.substr(zone) && a.find_first_of("Mm") == std::string_view::npos;
}

/// "3:15" may be an offset beside "3:154".
std::optional<input::WrittenTime> as_written_time(std::string_view text) {
  return text.find_first_not_of("0123456789:") == std::string_view::npos && std::ranges::count(text, ':') < 2
             ? std::nullopt
             : input::read_written_time(text);
}

}  // namespace

std::partial_ordering compare_numbers(std::string_view a, std::string_view b) {
  const auto infinity = [](std::string_view text) {
    return !input::is_infinite_or_nan(text) ? 0 : text.starts_with('-') ? -1 : 1;
  };
  if (infinity(a) != 0 || infinity(b) != 0) return infinity(a) <=> infinity(b);
  return as_numbers(a, b, '.').value_or(no_order);
}

std::partial_ordering compare_texts(std::string_view a, std::string_view b,
                                    std::optional<input::DateOrder> date_order) {
  if (a == b || is_in_order_of_bytes(a, b)) return a <=> b;
  Agreement readings;
  const auto first = as_written_time(a);
  const auto second = as_written_time(b);
  const auto is_surely_time = [](const std::optional<input::WrittenTime>& time) {
    return time && (time->has_time || !time->has_short_year);
  };
  if (first && second) readings.add(as_times(*first, *second, date_order));
  if (is_surely_time(first) || is_surely_time(second)) return readings.result().value_or(no_order);
  const bool has_digits =
      std::ranges::any_of(a, is_decimal_digit) || std::ranges::any_of(b, is_decimal_digit);
  if (has_digits || (is_hex_text(a) && is_hex_text(b))) readings.add(as_parts(a, b));
  if (!has_digits) {
    readings.add(a <=> b);
    readings.add(lowercase(a) <=> lowercase(b));
  }
  readings.add(as_numbers(a, b, '.'));
  readings.add(as_numbers(a, b, ','));
  return readings.result().value_or(no_order);
}

std::string ways_to_order(std::string_view column, std::string_view a, std::string_view b) {
  const auto flag = [&](std::string_view pattern) {
    return "--order-by \"" + replace_all(replace_all(pattern, "COLUMN", column), "\"", "\\\"") + "\"";
  };
  const std::string both = fmt::format("{}{}", a, b);
  if (both.find_first_not_of(".0123456789") == std::string::npos) {
    return fmt::format("For versions, pass {}; for decimals, {}.",
                       flag("string_split(COLUMN, '.')::BIGINT[]"), flag("COLUMN::DECIMAL(38, 12)"));
  }
  if (both.find_first_not_of("-,.0123456789") == std::string::npos && both.contains(',')) {
    return fmt::format("If commas part thousands, pass {}; if they are decimal marks, {}.",
                       flag("replace(COLUMN, ',', '')::DECIMAL(38, 12)"),
                       flag("replace(COLUMN, ',', '.')::DECIMAL(38, 12)"));
  }
  if (as_written_time(a) && as_written_time(b)) {
    return fmt::format("Give --date-order dmy or mdy; or, with the form and zone of the times, such as {}.",
                       flag("strptime(COLUMN, '%d/%m/%Y')"));
  }
  return fmt::format("Say what it means, such as {} or {}; or for the order of its bytes, {}.",
                     flag("TRY_CAST(COLUMN AS DOUBLE)"), flag("strptime(COLUMN, '%d/%m/%Y')"),
                     flag("encode(COLUMN)"));
}

std::strong_ordering compare_names(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const bool are_digits = is_decimal_digit(a.front()) && is_decimal_digit(b.front());
    const std::string_view first = a.substr(0, are_digits ? a.find_first_not_of(decimal_digits) : 1);
    const std::string_view second = b.substr(0, are_digits ? b.find_first_not_of(decimal_digits) : 1);
    if (const auto order = are_digits ? compare_whole(first, second) : first <=> second; order != 0)
      return order;
    a.remove_prefix(first.size());
    b.remove_prefix(second.size());
  }
  return a.size() <=> b.size();
}

}  // namespace icekeel::edit
