#include "edit/merge/text_rank.h"

#include <algorithm>
#include <set>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "input/values/dates.h"
#include "input/values/spelling.h"

namespace icekeel {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

bool is_digits_around(char separator, std::string_view text) {
  const std::size_t at = text.find(separator);
  return at != std::string_view::npos && is_digits(text.substr(0, at)) && is_digits(text.substr(at + 1));
}

void append_big_endian(std::string& bytes, std::uint64_t value, int count) {
  while (count-- > 0) bytes += static_cast<char>(value >> (8 * count));
}

/// The longer is the greater, in any base.
void append_whole(std::string& bytes, std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  bytes += '\2';
  append_big_endian(bytes, digits.size(), 4);
  bytes += digits;
}

std::optional<std::string> rank_of_number(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  if (!is_digits(text) && !is_digits_around('.', text)) return std::nullopt;
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(point);
  std::string bytes;
  append_whole(bytes, text.substr(0, point));
  bytes += fraction.substr(0, fraction.find_last_not_of("0.") + 1);
  if (!is_negative) return bytes;
  for (char& byte : bytes) byte = static_cast<char>(~byte);
  return '\1' + bytes + '\xff';
}

std::string rank_of_parts(std::string_view text) {
  const auto is_separator = [](unsigned char c) { return std::isalnum(c) == 0; };
  std::string bytes;
  for (;;) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if(text, is_separator) - text.begin());
    append_whole(bytes, text.substr(0, size));
    if (size == text.size()) return bytes;
    text.remove_prefix(size + 1);
  }
}

std::optional<std::string> rank_of_time(std::string_view text, std::optional<DateOrder> date_order) {
  // "3:15" is in order as parts too, and may be an offset beside "3:154".
  const auto time = is_digits_around(':', text) ? std::nullopt : read_written_time(text);
  if (!time) return std::nullopt;
  std::set<std::int64_t> days;
  for (const DateOrder order : {DateOrder::dmy, DateOrder::mdy, DateOrder::ymd}) {
    const auto day = time->has_date ? days_of(*time, date_order.value_or(order), /*century_from=*/1970) : 0;
    if (day) days.insert(*day);
  }
  if (days.empty() && date_order && !time->order) {
    throw Error(ErrorKind::invalid, fmt::format("'{}' is no date in the order that --date-order gives", text),
                "Give the order in which it is written.");
  }
  if (days.empty()) return std::nullopt;
  if (days.size() > 1) {
    throw Error(ErrorKind::invalid, fmt::format("'{}' can be read as several dates", text),
                "Say which with --date-order dmy, mdy or ymd.");
  }
  const std::int64_t seconds = (*days.begin() * seconds_per_day) + (time->nanos_of_day / nanos_per_second) -
                               time->offset_seconds.value_or(0);
  std::string bytes;
  append_big_endian(bytes, static_cast<std::uint64_t>(seconds) ^ (1ULL << 63U), 8);
  append_big_endian(bytes, time->nanos_of_day % nanos_per_second, 4);
  return bytes;
}

}  // namespace

TextRank rank_of(std::string_view text, std::optional<DateOrder> date_order) {
  text = trim(text);
  if (is_null_word(text) || is_nan_word(text)) return {};
  if (auto bytes = rank_of_number(text)) return {RankKind::digits, *std::move(bytes)};
  if (text.find_first_of(decimal_digits) == std::string_view::npos) {
    const bool is_hex = std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
    return is_hex ? TextRank{RankKind::either, rank_of_parts(text)}
                  : TextRank{RankKind::words, std::string(text)};
  }
  if (auto bytes = rank_of_time(text, date_order)) return {RankKind::time, *std::move(bytes)};
  // Part by part, "1,234" would come before "999", and a time in a form that is not read would be misplaced.
  if (text.find_first_of(" [,") != std::string_view::npos) {
    throw Error(
        ErrorKind::invalid,
        fmt::format("'{}' is no number, offset or time that can be read", text.substr(0, 80)),
        "Write numbers without commas, and times as ISO 8601 does, such as 2026-01-31T13:05:00+01:00. "
        "If it means null, pass --null.");
  }
  return {RankKind::digits, rank_of_parts(text)};
}

}  // namespace icekeel
