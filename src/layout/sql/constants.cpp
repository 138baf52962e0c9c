#include "layout/sql/constants.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "base/units.h"

namespace icekeel::layout {
namespace {

using ConstantKind = Constant::Kind;
using Folded = std::optional<Constant>;

/// About 10,000 years. Nothing within it overflows.
constexpr double max_micros = 3.2e17;

struct Interval {
  double months = 0;
  double micros = 0;
};

std::optional<Interval> interval_of(double count, std::string_view unit_name) {
  constexpr double day = micros_per_day;
  static const std::map<std::string, Interval> units = {
      {"millisecond", {0, 1e3}}, {"second", {0, 1e6}}, {"minute", {0, 6e7}},
      {"hour", {0, 3.6e9}},      {"day", {0, day}},    {"week", {0, 7 * day}},
      {"month", {1, 0}},         {"quarter", {3, 0}},  {"year", {12, 0}}};
  const auto unit = units.find(lowercase(unit_name.ends_with('s') || unit_name.ends_with('S')
                                             ? unit_name.substr(0, unit_name.size() - 1)
                                             : unit_name));
  if (unit == units.end()) return std::nullopt;
  return Interval{count * unit->second.months, count * unit->second.micros};
}

Folded moved(const Folded& start, const std::optional<Interval>& interval, double sign = 1) {
  Folded instant = start.and_then(as_instant);
  if (!instant || !interval || !(std::abs(interval->months) < 120'000)) return std::nullopt;
  const std::int64_t days = divide_down(instant->epoch_micros, micros_per_day);
  const CivilDate date = civil_from_days(days);
  const std::int64_t month = (date.year * 12) + date.month - 1 + to_whole(sign * interval->months);
  const auto first_day = [](std::int64_t number) {
    return days_from_civil({divide_down(number, 12), static_cast<int>(remainder_down(number, 12)) + 1, 1});
  };
  const std::int64_t day = std::min(first_day(month) + date.day, first_day(month + 1)) - 1;
  if (!(std::abs(interval->micros) < max_micros)) return std::nullopt;
  instant->epoch_micros += ((day - days) * micros_per_day) + to_whole(sign * interval->micros);
  return std::abs(static_cast<double>(instant->epoch_micros)) < max_micros ? instant : std::nullopt;
}

Folded truncated(const Folded& start, std::string_view unit) {
  Folded instant = start.and_then(as_instant);
  const auto period = interval_of(1, unit);
  if (!instant || !period) return std::nullopt;
  if (period->months == 0) {
    // Weeks start on a Monday, and 1970 on a Thursday.
    instant->epoch_micros -=
        remainder_down(instant->epoch_micros + (3 * micros_per_day), to_whole(period->micros));
    return instant;
  }
  const CivilDate date = civil_from_days(divide_down(instant->epoch_micros, micros_per_day));
  const int month = date.month - ((date.month - 1) % static_cast<int>(period->months));
  instant->epoch_micros = days_from_civil({date.year, month, 1}) * micros_per_day;
  return instant;
}

Constant literal_of(const Json& literal) {
  const Json& value = member_or_null(literal, "value");
  if (member_or_null(literal, "is_null") == true) return {ConstantKind::null};
  if (text_at_path(literal, "/type/id") == "VARCHAR")
    return {ConstantKind::text, text_or_empty(literal, "value")};
  if (value.is_number_float()) return {ConstantKind::number, to_text(value)};
  if (!value.is_object() && !value.is_number()) return {};
  const Int128 unscaled = value.is_number() ? Int128{value.get<std::int64_t>()}
                                            : (Int128{value.value("upper", std::int64_t{0})} << 64) +
                                                  value.value("lower", std::uint64_t{0});
  const Json& scale = value_at_path(literal, "/type/type_info/scale");
  return {ConstantKind::number, format_decimal(unscaled, scale.is_number() ? scale.get<int>() : 0)};
}

class Folder {
 public:
  explicit Folder(const ConstantContext& context)
      : now_{ConstantKind::instant, {}, context.now_ms * 1000, true}, is_masked_(context.is_masked) {}

  Folded fold(const Json& expression) const {
    const std::string kind = text_or_empty(expression, "class");
    if (kind == "PARAMETER") return Constant{};
    if (kind == "CONSTANT") return unmasked(literal_of(member_or_null(expression, "value")));
    if (const Json* operand = date_operand(expression)) {
      const Folded value = fold(*operand);
      return value && value->kind == ConstantKind::unknown ? value : truncated(value, "day");
    }
    if (kind == "CAST")
      return cast(fold(member_or_null(expression, "child")), text_at_path(expression, "/cast_type/id"));
    if (kind == "FUNCTION")
      return call(lowercase(text_or_empty(expression, "function_name")),
                  list_or_empty(expression, "children"));
    const Json& names = list_or_empty(expression, "column_names");
    const std::string name = names.size() == 1 ? lowercase(names[0].get<std::string>()) : "";
    return name.starts_with("current_") || name == "localtimestamp" ? call(name, Json::array())
                                                                    : std::nullopt;
  }

 private:
  /// A recent time keeps its age, as in "(date-3-days-ago)". Other masks keep nothing that we can use.
  Constant unmasked(Constant literal) const {
    const std::string& text = literal.text;
    if (!is_masked_ || literal.kind != ConstantKind::text || !text.starts_with('(') || !text.ends_with(')'))
      return literal;
    const std::vector<std::string> words = split(text.substr(1, text.size() - 2), '-');
    if (words.size() < 2 || (words[0] != "date" && words[0] != "timestamp"))
      return {ConstantKind::unknown, text.starts_with("(hash-") ? text : ""};
    const auto age =
        words.size() > 3 ? interval_of(parse_number(words[1]).value_or(0), words[2]) : Interval{};
    const Folded instant = moved(now_, age, words.back() == "ago" ? -1 : 1);
    return (words[0] == "date" ? truncated(instant, "day") : instant).value_or(Constant{});
  }

  static Folded cast(Folded value, std::string_view type) {
    if (!value || value->kind == ConstantKind::unknown || value->kind == ConstantKind::null) return value;
    if (type.starts_with("TIMESTAMP")) return as_instant(*value);
    if (type == "BOOLEAN")
      return Constant{ConstantKind::boolean, lowercase(value->text).starts_with('t') ? "true" : "false"};
    return type == "INTERVAL" ? std::nullopt : value;
  }

  std::optional<double> number(const Json& expression) const {
    return fold(expression).and_then([](const Constant& value) { return parse_number(value.text); });
  }

  /// DuckDB writes INTERVAL 7 DAY as to_days(trunc(7)). A bare number is of days.
  std::optional<Interval> interval(const Json& expression) const {
    const std::string function = text_or_empty(expression, "function_name");
    const Json& arguments = list_or_empty(expression, "children");
    if (text_at_path(expression, "/cast_type/id") == "INTERVAL") {
      const auto words = split(trim(text_at_path(expression, "/child/value/value")), ' ');
      const auto count = words.size() == 2 ? parse_number(words[0]) : std::nullopt;
      return count ? interval_of(*count, words[1]) : std::nullopt;
    }
    const bool has_unit = function.starts_with("to_") && arguments.size() == 1;
    const auto count = number(has_unit ? arguments[0] : expression);
    return count ? interval_of(*count, has_unit ? function.substr(3) : "day") : std::nullopt;
  }

  /// Spark writes a unit as a bare word, and Trino as a string.
  static std::string unit_name(const Json& expression) {
    return text_at_path(expression, "/value/value") + text_at_path(expression, "/column_names/0");
  }

  Folded arithmetic(char sign, const Json& left, const Json& right) const {
    const Folded start = fold(left);
    if (start && start->kind != ConstantKind::number && sign != '*')
      return moved(start, interval(right), sign == '-' ? -1 : 1);
    const auto a = start ? parse_number(start->text) : std::nullopt;
    const auto b = number(right);
    if (!a || !b) return std::nullopt;
    // Fifteen digits drop the error of binary fractions, as in 0.06 - 0.01.
    return Constant{ConstantKind::number, fmt::format("{:.15g}", sign == '*'   ? *a * *b
                                                                 : sign == '-' ? *a - *b
                                                                               : *a + *b)};
  }

  Folded call(const std::string& name, const Json& arguments) const {
    const auto is = [&](std::size_t count, std::initializer_list<std::string_view> names) {
      return arguments.size() == count && std::ranges::contains(names, name);
    };
    if (is(0, {"now", "current_timestamp", "get_current_timestamp", "localtimestamp", "getdate"}))
      return now_;
    if (is(0, {"current_date", "today", "curdate"})) return truncated(now_, "day");
    if (is(1, {"trunc", "+"})) return fold(arguments[0]);
    if (is(1, {"-"})) {
      return number(arguments[0]).transform([](double value) {
        return Constant{ConstantKind::number, fmt::format("{}", -value)};
      });
    }
    if (is(1, {"to_timestamp", "timestamp", "from_iso8601_timestamp", "from_iso8601_date"}))
      return cast(fold(arguments[0]), "TIMESTAMP");
    if (is(1, {"from_unixtime"}))
      return moved(Constant{ConstantKind::instant},
                   number(arguments[0]).and_then([](double count) { return interval_of(count, "second"); }));
    if (is(2, {"+", "-", "*"})) return arithmetic(name.front(), arguments[0], arguments[1]);
    if (is(2, {"date_add", "dateadd", "date_sub"}))
      return moved(fold(arguments[0]), interval(arguments[1]), name == "date_sub" ? -1 : 1);
    if (is(2, {"date_trunc"})) return truncated(fold(arguments[1]), unit_name(arguments[0]));
    if (is(2, {"timezone"})) return fold(arguments[1]);
    if (is(2, {"date_format", "format_datetime", "strftime"})) {
      const std::string pattern = unit_name(arguments[1]);
      return pattern == "%Y-%m-%d" || pattern == "yyyy-MM-dd" ? truncated(fold(arguments[0]), "day")
                                                              : std::nullopt;
    }
    const bool has_unit = is(3, {"date_add", "dateadd", "timestampadd"});
    if (!has_unit && !is(2, {"add_months"})) return std::nullopt;
    const auto count = number(arguments[1]);
    return count ? moved(fold(arguments[has_unit ? 2 : 0]),
                         interval_of(*count, has_unit ? unit_name(arguments[0]) : "month"))
                 : std::nullopt;
  }

  Constant now_;
  bool is_masked_;
};

}  // namespace

std::optional<Constant> fold_constant(const Json& expression, const ConstantContext& context) {
  return Folder(context).fold(expression);
}

std::optional<Constant> as_instant(const Constant& constant) {
  if (constant.kind != ConstantKind::text)
    return constant.kind == ConstantKind::instant ? std::optional(constant) : std::nullopt;
  const auto instant = parse_instant(replace_all(constant.text, " UTC", "Z"));
  if (!instant || !(std::abs(static_cast<double>(instant->epoch_seconds)) < max_micros / 1e6))
    return std::nullopt;
  return Constant{
      ConstantKind::instant, {}, (instant->epoch_seconds * micros_per_second) + (instant->nanos / 1000)};
}

const Json* date_operand(const Json& expression) {
  if (text_at_path(expression, "/cast_type/id") == "DATE") return &member_or_null(expression, "child");
  const std::string function = lowercase(text_or_empty(expression, "function_name"));
  const Json& arguments = list_or_empty(expression, "children");
  return (function == "date" || function == "to_date") && arguments.size() == 1 ? &arguments[0] : nullptr;
}

}  // namespace icekeel::layout
