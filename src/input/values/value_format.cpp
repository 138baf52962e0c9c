#include "input/values/value_format.h"

#include <algorithm>
#include <charconv>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "format/values/value_text.h"
#include "input/values/dates.h"
#include "input/values/numbers.h"
#include "input/values/plain.h"

namespace icekeel::input {
namespace {

[[noreturn]] void refuse_text(std::string_view text, std::string_view why, std::string next_step) {
  constexpr std::size_t shown = 80;
  throw Error(ErrorKind::invalid,
              fmt::format("'{}{}' {}", text.substr(0, shown), text.size() > shown ? "…" : "", why),
              std::move(next_step));
}

bool is_numeric(const Type& type) {
  return type.kind >= TypeKind::int32 && type.kind <= TypeKind::decimal;
}
bool is_whole(const Type& type) {
  return type.kind == TypeKind::int32 || type.kind == TypeKind::int64;
}
bool is_real(const Type& type) {
  return type.kind == TypeKind::float32 || type.kind == TypeKind::float64;
}

std::optional<std::int64_t> written_days(const WrittenTime& time, const ValueFormat& value_format,
                                         const InputOptions& options, std::string_view text) {
  if (time.has_short_year && (!options.century_from || (!time.order && !options.date_order))) {
    refuse_text(
        text, "has a year of two digits",
        "Say which years those are, such as --years-from 1970, and give --date-order dmy, mdy or ymd.");
  }
  const std::int64_t century = options.century_from.value_or(0);
  if (time.order || value_format.date_order)
    return days_of(time, value_format.date_order.value_or(DateOrder::ymd), century);
  const auto day_first = days_of(time, DateOrder::dmy, century);
  const auto month_first = days_of(time, DateOrder::mdy, century);
  if (day_first && month_first && day_first != month_first) {
    refuse_text(text, fmt::format("may be {} or {}", format_date(*day_first), format_date(*month_first)),
                "Say which with --date-order dmy or --date-order mdy.");
  }
  return day_first ? day_first : month_first;
}

/// ISO 8601 gives a sign to a year outside 0 to 9999. The calendar repeats every 400 years, so such a value
/// is read in a near year, and then moved.
std::optional<Value> read_far_year(const Type& type, std::string_view text) {
  constexpr std::int64_t era_years = 400;
  constexpr std::int64_t era_days = 146'097;
  constexpr std::int64_t near_era = 5;
  const std::size_t dash = text.find('-', 1);
  if (dash == std::string_view::npos || dash < 5) return std::nullopt;
  const auto year = whole_text_as<std::int32_t>(text.substr(0, dash).substr(text.starts_with('+') ? 1 : 0));
  if (!year) return std::nullopt;
  const auto value = parse_value(
      type,
      fmt::format("{}{}", (near_era * era_years) + remainder_down(*year, era_years), text.substr(dash)));
  if (!value) return std::nullopt;
  const Int128 ticks_per_day = type.is_timestamp() ? seconds_per_day * type.ticks_per_second() : 1;
  const Int128 ticks = std::get<std::int64_t>(*value) +
                       (ticks_per_day * era_days * (divide_down(*year, era_years) - near_era));
  return static_cast<std::int64_t>(ticks) == ticks ? if_in_range(type, static_cast<std::int64_t>(ticks))
                                                   : std::nullopt;
}

std::string advice_for(const Type& type) {
  if (is_numeric(type))
    return "Fix the value. --decimal-mark says how numbers are written, and --null how null is.";
  if (type.kind == TypeKind::date || type.is_timestamp())
    return "Fix the value. --date-order and --epoch say how dates are written, and --null how null is.";
  return "Fix the value, or pass --null if it stands for null.";
}

}  // namespace

bool is_null_word(std::string_view text) {
  text = trim_spaces(text);
  return text.empty() || null_word_bit(text) != 0;
}

std::uint32_t null_word_bit(std::string_view text) {
  static constexpr std::array<std::string_view, 12> words = {"NULL", "null", "Null", "\\N", "NA",   "N/A",
                                                             "n/a",  "#N/A", "None", "NaT", "<NA>", "-"};
  const auto index = static_cast<std::size_t>(std::ranges::find(words, text) - words.begin());
  return index < words.size() ? 1U << index : 0;
}

bool is_nan_word(std::string_view text) {
  return trim_spaces(text) == "NaN" || trim_spaces(text) == "nan";
}

ValueReader::ValueReader(Type type, ValueFormat value_format, const InputOptions& options)
    : type_(std::move(type)), value_format_(std::move(value_format)), options_(options) {
  if (options.decimal_mark) value_format_.decimal_mark = options.decimal_mark;
  if (options.date_order) value_format_.date_order = options.date_order;
  if (!options.time_zone.empty()) zone_ = std::chrono::locate_zone(options.time_zone);
}

void ValueReader::check_short_text(const Cell& cell) const {
  if (cell.kind != CellKind::field || cell.is_quoted ||
      (null_word_bit(cell.text) & value_format_.ambiguous_nulls) == 0)
    return;
  refuse_text(cell.text, "may be null or text",
              fmt::format("If it is null, pass --null {}. If only empty fields are, pass --null ''.",
                          shell_quote(cell.text)));
}

std::optional<Value> ValueReader::read_boolean(std::string_view text) const {
  const std::string word = lowercase(text);
  for (const bool value : {true, false}) {
    const auto words =
        value ? std::array{"true", "t", "yes", "y", "1"} : std::array{"false", "f", "no", "n", "0"};
    if (std::ranges::contains(words, word)) return value;
  }
  return std::nullopt;
}

/// The fast path for canonical forms, which most files use. `has_point` is true if a point can only be the
/// decimal mark.
std::optional<Value> ValueReader::read_quickly(std::string_view text, bool has_point) const {
  if (is_whole(type_))
    return whole_text_as<std::int64_t>(text).and_then(
        [&](std::int64_t value) { return if_in_range(type_, value); });
  if (!has_point || type_.kind != TypeKind::float64) return std::nullopt;
  return whole_text_as<double>(text);
}

std::optional<Value> ValueReader::read_numeric(std::string_view text) const {
  if (is_infinite_or_nan(text)) return is_real(type_) ? parse_value(type_, text) : std::nullopt;
  auto number = read_number(text, value_format_.decimal_mark.value_or('.'));
  if (const auto other = value_format_.decimal_mark ? std::nullopt : read_number(text, ',')) {
    if (!number && value_format_.expects_commas) number = other;
    const bool is_usual = !value_format_.expects_commas && (is_whole(type_) || !text.contains(','));
    if (number && number->plain != other->plain && !is_usual) {
      refuse_text(text, fmt::format("may be {} or {}", number->plain, other->plain),
                  "Say which with --decimal-mark . or --decimal-mark ,");
    }
  }
  if (!number) return std::nullopt;
  if (!number->currency.empty() && number->currency != value_format_.currency)
    refuse_text(text, "is not in the currency of the rest of its column",
                "Give the currency a column of its own.");
  if (number->has_exponent && is_whole(type_)) {
    refuse_text(text, "may have lost digits, as a spreadsheet shortens a long number",
                "Save the column as text, or with all its digits.");
  }
  return parse_value(type_, number->plain);
}

std::optional<Value> ValueReader::to_ticks(Int128 nanos, std::string_view text) const {
  const std::int64_t nanos_per_tick = nanos_per_second / type_.ticks_per_second();
  const Int128 lost = ((nanos % nanos_per_tick) + nanos_per_tick) % nanos_per_tick;
  if (lost != 0 && !options_.truncates_times) {
    refuse_text(text, "has nanoseconds, and its column keeps microseconds",
                "To drop them, pass --truncate-times.");
  }
  const Int128 ticks = (nanos - lost) / nanos_per_tick;
  return static_cast<std::int64_t>(ticks) == ticks ? if_in_range(type_, static_cast<std::int64_t>(ticks))
                                                   : std::nullopt;
}

std::int64_t ValueReader::to_instant(std::int64_t local_seconds, std::optional<int> offset_seconds,
                                     std::string_view text) const {
  using std::chrono::seconds;
  if (offset_seconds) {
    const std::int64_t utc = local_seconds - *offset_seconds;
    if (type_.has_zone()) return utc;
    if (zone_ != nullptr) return utc + zone_->get_info(std::chrono::sys_seconds(seconds(utc))).offset.count();
    if (*offset_seconds == 0) return utc;
    refuse_text(text, "has a time zone, and its column keeps none",
                "Name the zone whose clocks the column follows, such as --time-zone UTC.");
  }
  if (zone_ == nullptr || !type_.has_zone()) return local_seconds;
  const std::chrono::local_info info = zone_->get_info(std::chrono::local_seconds(seconds(local_seconds)));
  if (info.result != std::chrono::local_info::unique) {
    refuse_text(text, fmt::format("is skipped or repeated when the clocks of {} change", options_.time_zone),
                "Write it with its offset, such as +02:00.");
  }
  return local_seconds - info.first.offset.count();
}

std::optional<Value> ValueReader::read_epoch(std::string_view text) const {
  const std::int64_t nanos_per_unit = nanos_per_second / options_.epoch_ticks_per_second.value();
  const auto nanos = parse_scaled(text, static_cast<int>(std::to_string(nanos_per_unit).size()) - 1);
  if (!nanos || !nanos->is_exact) return std::nullopt;
  return to_ticks(nanos->unscaled, text);
}

std::optional<Value> ValueReader::read_temporal(std::string_view text) const {
  if (options_.epoch_ticks_per_second && type_.is_timestamp() && is_plain_number(text))
    return read_epoch(text);
  if (text.starts_with('+') || text.starts_with('-')) return read_far_year(type_, text);
  auto time = read_written_time(text);
  if (const auto digits = !time && text.size() == 8 ? whole_text_as<int>(text) : std::nullopt;
      digits > 10'000'000)
    time = {.has_date = true,
            .parts = {*digits / 10'000, *digits / 100 % 100, *digits % 100},
            .order = DateOrder::ymd};
  if (!time || time->has_date == (type_.kind == TypeKind::time)) return std::nullopt;
  if (!time->has_date) return time->offset_seconds ? std::nullopt : to_ticks(time->nanos_of_day, text);

  const auto days = written_days(*time, value_format_, options_, text);
  if (!days) return std::nullopt;
  if (type_.kind == TypeKind::date)
    return time->nanos_of_day == 0 ? std::optional<Value>(*days) : std::nullopt;
  const std::int64_t seconds = to_instant((*days * seconds_per_day) + (time->nanos_of_day / nanos_per_second),
                                          time->offset_seconds, text);
  const std::int64_t nanos = time->nanos_of_day % nanos_per_second;
  if (type_.ticks_per_second() == micros_per_second && nanos % 1000 == 0)
    return (seconds * micros_per_second) + (nanos / 1000);
  return to_ticks((Int128{seconds} * nanos_per_second) + nanos, text);
}

Value ValueReader::read(const Cell& cell) const {
  const std::string_view text = trim_spaces(cell.text);
  std::optional<Value> value;
  if (cell.is_container()) {
    fail_invalid("a JSON {} is no {}", cell.kind == CellKind::array ? "array" : "object", to_string(type_));
  } else if (is_numeric(type_)) {
    const bool is_json = cell.kind == CellKind::number;
    value = read_quickly(text, takes_point(cell));
    if (!value) value = is_json && !is_infinite_or_nan(text) ? parse_value(type_, text) : read_numeric(text);
  } else if (type_.kind >= TypeKind::date && type_.kind <= TypeKind::timestamptz_ns) {
    value = read_temporal(text);
  } else if (type_.kind == TypeKind::boolean) {
    value = read_boolean(text);
  } else {
    const bool is_spatial = type_.kind == TypeKind::geometry || type_.kind == TypeKind::geography;
    const std::size_t prefix = text.starts_with("\\x") ? 2 : 0;  // As PostgreSQL writes bytes.
    value = parse_value(is_spatial ? Type{.kind = TypeKind::binary} : type_, text.substr(prefix));
  }
  if (value) return *std::move(value);
  if (is_null_word(text) || std::ranges::contains(options_.nulls, text)) return {};
  if (is_nan_word(text))
    refuse_text(text, fmt::format("is no {}", to_string(type_)),
                fmt::format("If it stands for null, pass --null {}.", text));
  refuse_text(cell.text, fmt::format("is no {}", to_string(type_)), advice_for(type_));
}

}  // namespace icekeel::input
