#include "edit/merge/text_order.h"

#include <algorithm>

#include "base/error.h"
#include "input/values/dates.h"
#include "input/values/plain.h"

namespace icekeel {
namespace {

std::optional<double> plain_number(std::string_view text) {
  if (text.find_first_not_of("0123456789.-") != std::string_view::npos) return std::nullopt;
  return whole_text_as<double>(text);
}

/// Seconds, and then nanoseconds.
std::optional<std::pair<std::int64_t, std::int64_t>> instant_of(const WrittenTime& time, DateOrder order) {
  constexpr std::int64_t billion = 1'000'000'000;
  const auto days = time.has_date ? days_of(time, order, /*century_from=*/1970) : 0;
  if (!days) return std::nullopt;
  return std::pair((*days * 86'400) + (time.nanos_of_day / billion) - time.offset_seconds.value_or(0),
                   time.nanos_of_day % billion);
}

/// Nothing unless both are times. True if any way to read their dates makes `lower` the later.
std::optional<bool> are_times_reversed(std::string_view lower, std::string_view higher) {
  const auto first = read_written_time(lower);
  const auto second = first ? read_written_time(higher) : std::nullopt;
  if (!first || !second || first->has_date != second->has_date) return std::nullopt;
  std::optional<bool> reversed;
  for (const DateOrder order : {DateOrder::dmy, DateOrder::mdy, DateOrder::ymd}) {
    if (order == DateOrder::ymd && !first->has_short_year) continue;
    const auto earlier = instant_of(*first, order);
    const auto later = instant_of(*second, order);
    if (earlier && later) reversed = reversed.value_or(false) || *earlier > *later;
  }
  return reversed;
}

}  // namespace

bool is_misordered(std::string_view lower, std::string_view higher) {
  const auto first = plain_number(lower);
  const auto second = plain_number(higher);
  return first && second ? *first > *second : are_times_reversed(lower, higher).value_or(false);
}

bool are_misaligned(std::string_view lower, std::string_view higher) {
  const auto has_digits = [](std::string_view text) {
    return text.find_first_of("0123456789") != std::string_view::npos;
  };
  // Hexadecimal offsets and ids mix letters with digits.
  const auto separator = [](unsigned char c) { return std::isalnum(c) != 0 ? 0 : c; };
  return has_digits(lower) && has_digits(higher) &&
         !std::ranges::equal(lower, higher, {}, separator, separator) &&
         !are_times_reversed(lower, higher).has_value();
}

void refuse_text_order(std::string_view column, std::string_view lower, std::string_view higher) {
  throw Error(ErrorKind::invalid,
              fmt::format("--order-by '{}' is text, so it cannot tell which of '{}' and '{}' is the later",
                          column, lower.substr(0, 80), higher.substr(0, 80)),
              "Order by a column of numbers or timestamps; or write all its values at one length, with the "
              "largest unit first and in one time zone.");
}

}  // namespace icekeel
