#include "input/old_calendar.h"

#include <arrow/array.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/units.h"
#include "rows/arrow_status.h"

namespace icekeel::input {
namespace {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;

/// 1582-10-15 and 1900-01-01.
constexpr std::int64_t first_gregorian_day = -141'427;
constexpr std::int64_t first_day_of_1900 = -25'567;

/// The Gregorian day that has the year, month and day which this one has in the Julian calendar.
std::int64_t gregorian_namesake(std::int64_t day) {
  constexpr std::int64_t days_in_four_years = 1461;
  // Years start in March here, so that a leap day comes last.
  const std::int64_t since_year_zero = day + 719'470;
  const std::int64_t year = divide_down((4 * since_year_zero) + 3, days_in_four_years);
  const auto day_of_year = static_cast<int>(since_year_zero - divide_down(days_in_four_years * year, 4));
  return days_from_civil({year, 3, 1}) + day_of_year;
}

/// Moves the values before the day `limit`, or throws if `can_move` is false.
template <typename Ticks>
ArrayDataPtr with_days_moved(const ArrayDataPtr& data, std::int64_t ticks_per_day, std::int64_t limit,
                             bool can_move) {
  ArrayDataPtr moved = data;
  for (std::int64_t row = 0; row < data->length; ++row) {
    const std::int64_t ticks = data->GetValues<Ticks>(1)[row];
    if (ticks >= limit * ticks_per_day || data->IsNull(row)) continue;
    const std::int64_t day = divide_down(ticks, ticks_per_day);
    const std::int64_t shift = (gregorian_namesake(day) - day) * ticks_per_day;
    if (moved == data) {
      moved = data->Copy();
      moved->buffers[1] = rows::checked(data->buffers[1]->CopySlice(0, data->buffers[1]->size()));
    }
    if (!can_move || __builtin_add_overflow(ticks, shift, &moved->GetMutableValues<Ticks>(1)[row])) {
      throw Error(
          ErrorKind::unsupported,
          "the file has a time before 1900 in Spark's old calendar, which depends on the writer's time zone",
          "Write the file again in Spark 3.2 or later, with spark.sql.parquet.datetimeRebaseModeInWrite "
          "and int96RebaseModeInWrite set to CORRECTED.");
    }
  }
  return moved;
}

ArrayDataPtr with_calendar_applied(const ArrayDataPtr& data, const rows::SparkCalendar& calendar) {
  if (calendar.has_old_dates && data->type->id() == arrow::Type::DATE32)
    return with_days_moved<std::int32_t>(data, 1, first_gregorian_day, /*can_move=*/true);
  if (calendar.has_old_timestamps && data->type->id() == arrow::Type::TIMESTAMP) {
    // Spark wrote neither nanoseconds nor timestamps without a zone in that calendar.
    const auto& type = static_cast<const arrow::TimestampType&>(*data->type);
    if (type.unit() != arrow::TimeUnit::MICRO || type.timezone().empty()) return data;
    return with_days_moved<std::int64_t>(data, seconds_per_day * micros_per_second,
                                         calendar.is_in_utc ? first_gregorian_day : first_day_of_1900,
                                         calendar.is_in_utc);
  }
  const ArrayDataPtr copy = data->Copy();
  for (ArrayDataPtr& child : copy->child_data) child = with_calendar_applied(child, calendar);
  return copy->child_data == data->child_data ? data : copy;
}

}  // namespace

rows::ArrayPtr in_gregorian_calendar(const rows::ArrayPtr& column, const rows::SparkCalendar& calendar) {
  const ArrayDataPtr data = with_calendar_applied(column->data(), calendar);
  return data == column->data() ? column : arrow::MakeArray(data);
}

}  // namespace icekeel::input
