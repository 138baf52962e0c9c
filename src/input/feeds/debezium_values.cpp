#include "input/feeds/debezium_values.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "format/values/value.h"
#include "input/feeds/change.h"
#include "input/values/numbers.h"
#include "io/base64.h"

namespace icekeel::input {
namespace {

/// From the end of a schema's name, as in io.debezium.time.MicroTimestamp or
/// org.apache.kafka.connect.data.Date.
std::string_view logical_name(const Cell* schema) {
  const std::string_view name = text_at(schema, "name");
  return name.substr(name.rfind('.') + 1);
}

std::string decimal_text(std::string_view bytes, std::string_view scale_text) {
  const std::int64_t scale = parse_integer(scale_text).value_or(0);
  const auto unscaled = decode_value({.kind = TypeKind::decimal, .precision = 38}, bytes);
  if (!unscaled || scale < -38 || scale > 38) fail_invalid("the decimal has over 38 digits, or none");
  const std::string digits =
      format_decimal(std::get<Int128>(*unscaled), static_cast<int>(std::max<std::int64_t>(scale, 0)));
  return digits + std::string(std::max<std::int64_t>(-scale, 0), '0');
}

}  // namespace

const Cell* member_of(const Cell* object, std::string_view key) {
  if (object == nullptr || object->kind != CellKind::object) return nullptr;
  for (const Cell* member = object->first(); member != object->next(); member = member->next()) {
    if (member->key == key) return member->kind == CellKind::null ? nullptr : member;
  }
  return nullptr;
}

std::string_view text_at(const Cell* object, std::string_view key) {
  const Cell* member = member_of(object, key);
  return member == nullptr ? "" : member->text;
}

void DebeziumValues::start_event(bool has_nanos) {
  has_nanos_ = has_nanos;
  texts_.clear();
}

/// Returns the ticks per second. A unit is certain where a coarser unit would give a value past the year
/// 9999, or past the end of the day.
std::int64_t DebeziumValues::unit_of(std::int64_t count, const Type& type) const {
  const bool is_time = type.kind == TypeKind::time;
  const std::int64_t first_second = is_time ? 0 : days_from_civil({1, 1, 1}) * seconds_per_day;
  const std::int64_t end_second = (is_time ? 1 : days_from_civil({10'000, 1, 1})) * seconds_per_day;
  std::vector<std::int64_t> units;
  for (const std::int64_t unit : {second_ms, micros_per_second, nanos_per_second}) {
    const std::int64_t second = divide_down(count, unit);
    if (second >= first_second && second < end_second &&
        (unit != nanos_per_second || has_nanos_ || units.empty()))
      units.push_back(unit);
  }
  if (units.empty()) fail_invalid("{} is no {}", count, to_string(type));
  if (std::ranges::contains(units, options_.epoch_ticks_per_second)) return *options_.epoch_ticks_per_second;
  if (units.size() == 1 || count == 0) return units.front();
  const auto shown = [&](std::int64_t unit) {
    return is_time ? format_time_of_day(count, unit) : format_timestamp(count, unit);
  };
  throw Error(ErrorKind::invalid,
              fmt::format("{} may be {} or {}, and the event has no schema to say", count, shown(units[0]),
                          shown(units[1])),
              "Say which with --epoch ms, us or ns; or have Debezium write its schemas.");
}

std::optional<std::string> DebeziumValues::format_ticks(std::int64_t count, std::string_view name,
                                                        const Type* type) const {
  const bool is_temporal =
      type != nullptr && type->kind >= TypeKind::date && type->kind <= TypeKind::timestamptz_ns;
  if (type != nullptr && !is_temporal && type->kind != TypeKind::string) return std::nullopt;
  if (name == "Date" || (name.empty() && is_temporal && type->kind == TypeKind::date)) {
    if (!std::in_range<std::int32_t>(count)) fail_invalid("{} is no date", count);
    return format_date(count);
  }
  const bool is_named = name.ends_with("Time") || name.ends_with("Timestamp");
  if (!is_named && !is_temporal) return std::nullopt;
  const std::int64_t unit = !is_named                   ? unit_of(count, *type)
                            : name.starts_with("Micro") ? micros_per_second
                            : name.starts_with("Nano")  ? nanos_per_second
                                                        : second_ms;
  if (is_named ? name.ends_with("Timestamp") : type->is_timestamp()) return format_timestamp(count, unit);
  if (count < 0 || count / unit >= seconds_per_day) fail_invalid("{} is no time of day", count);
  return format_time_of_day(count, unit);
}

/// Debezium can be told to write plain text instead, and an event without a schema does not say.
std::optional<std::string> DebeziumValues::decoded(std::string_view text, bool is_also_plain) const {
  auto bytes = options_.has_base64 == false ? std::nullopt : io::from_base64(text);
  if (!bytes || !is_also_plain || options_.has_base64) return bytes;
  throw Error(ErrorKind::invalid, fmt::format("'{}' may be base64 or plain text", text.substr(0, 80)),
              "Say which with --feed-bytes base64, which is Debezium's default, or --feed-bytes text.");
}

Cell DebeziumValues::normalized(const Cell& value, const Cell* schema, const Type* type) {
  const auto as = [&](CellKind kind, std::string text) {
    return Cell{kind, 0, value.key, texts_.emplace_back(std::move(text))};
  };
  const TypeKind kind = type != nullptr ? type->kind : TypeKind::unknown;
  const std::string_view name = logical_name(schema);
  if (const auto count = value.kind == CellKind::number ? parse_integer(value.text) : std::nullopt) {
    auto text = format_ticks(*count, name, type);
    return text ? as(CellKind::string, *std::move(text)) : value;
  }
  if (value.kind != CellKind::string) return value;
  if (value.text == unavailable_value && kind == TypeKind::variant) {
    throw Error(ErrorKind::unsupported, "Debezium left out its unchanged value, which a variant cannot keep",
                "Set REPLICA IDENTITY FULL in the source.");
  }
  if (name == "Decimal" || (schema == nullptr && kind == TypeKind::decimal)) {
    const auto bytes =
        schema != nullptr ? io::from_base64(value.text) : decoded(value.text, is_plain_number(value.text));
    if (!bytes) return value;
    return as(CellKind::number,
              decimal_text(*bytes, schema != nullptr
                                       ? std::string(text_at(member_of(schema, "parameters"), "scale"))
                                       : std::to_string(type->scale)));
  }
  if ((kind == TypeKind::binary || kind == TypeKind::fixed) &&
      (schema == nullptr || text_at(schema, "type") == "bytes")) {
    // Real base64 of that length is all hexadecimal digits once in four billion times.
    const bool is_hex =
        value.text.size() >= 16 && value.text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    const auto bytes = schema != nullptr ? io::from_base64(value.text) : decoded(value.text, is_hex);
    return bytes ? as(CellKind::string, to_hex(*bytes)) : value;
  }
  // A time with a zone is in UTC, and a JSON column is sent as text.
  if (kind == TypeKind::time && value.text.ends_with('Z'))
    return {value.kind, 0, value.key, value.text.substr(0, value.text.size() - 1)};
  if (kind == TypeKind::variant && (schema == nullptr || name == "Json"))
    return {CellKind::field, 0, value.key, value.text};
  if (kind == TypeKind::map && value.text == unavailable_value)
    return as(CellKind::string, fmt::format(R"({{"{}": null}})", unavailable_value));
  return value;
}

void DebeziumValues::append(const Cell& value, const Cell* schema, const Type* type,
                            std::vector<Cell>& cells) {
  const bool is_decimal = logical_name(schema) == "VariableScaleDecimal" ||
                          (schema == nullptr && (type == nullptr || !type->is_nested()));
  if (is_decimal && value.inside == 2 && member_of(&value, "scale") != nullptr) {
    if (const auto bytes = io::from_base64(text_at(&value, "value"))) {
      cells.push_back({CellKind::number, 0, value.key,
                       texts_.emplace_back(decimal_text(*bytes, text_at(&value, "scale")))});
      return;
    }
  }
  if (value.kind != CellKind::array) {
    cells.push_back(value.is_container() ? value : normalized(value, schema, type));
    cells.insert(cells.end(), value.first(), value.next());
    return;
  }
  const std::size_t own = cells.size();
  cells.push_back(value);
  const Type* element = type != nullptr && type->kind == TypeKind::list ? &type->fields[0].type : nullptr;
  for (const Cell* part = value.first(); part != value.next(); part = part->next())
    append(*part, member_of(schema, "items"), element, cells);
  cells[own].inside = static_cast<std::uint32_t>(cells.size() - own - 1);
}

}  // namespace icekeel::input
