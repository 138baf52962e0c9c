#include "edit/merge/order/order_value.h"

#include <arrow/array.h>

#include "base/bytes.h"
#include "base/calendar.h"
#include "base/text.h"
#include "edit/merge/order/text_order.h"
#include "input/feeds/change.h"
#include "input/values/value_format.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

/// These letters are stored.
enum class PartKind : char {
  null = '0',
  bytes = 'b',
  integer = 'i',
  list = 'l',
  number = 'n',
  position = 'p',
  text = 's',
  instant = 't'
};

void append_part(std::string& order, PartKind kind, std::string_view payload) {
  order += std::to_underlying(kind);
  append_counted(order, payload);
}

std::pair<PartKind, std::string_view> take_order_part(ByteReader& reader) {
  return {static_cast<PartKind>(reader.take<char>()), reader.take_text()};
}

OrderComparison compare_lists(std::string_view a, std::string_view b,
                              std::optional<input::DateOrder> date_order, bool is_nested);

OrderComparison compare_parts(std::pair<PartKind, std::string_view> a,
                              std::pair<PartKind, std::string_view> b,
                              std::optional<input::DateOrder> date_order, bool is_nested) {
  const auto [kind, first] = a;
  const auto [other, second] = b;
  if (kind == PartKind::null || other == PartKind::null)
    return {(kind != PartKind::null) <=> (other != PartKind::null)};
  if (kind == other) {
    if (kind == PartKind::text) return {compare_texts(first, second, date_order), 0, first, second};
    if (kind == PartKind::list && !is_nested)
      return compare_lists(first, second, date_order, /*is_nested=*/true);
    if (kind == PartKind::position) return {input::compare_positions(first, second)};
    if (kind != PartKind::number) return {first <=> second};
  }
  const auto text_of = [](PartKind of, std::string_view payload) {
    if (of == PartKind::integer) return std::to_string(input::read_sortable(payload));
    return of == PartKind::number || of == PartKind::text ? std::string(payload) : std::string("?");
  };
  if (kind == PartKind::number || other == PartKind::number)
    return {compare_numbers(text_of(kind, first), text_of(other, second))};
  if (std::min(kind, other) != PartKind::integer || std::max(kind, other) != PartKind::text)
    return {std::partial_ordering::unordered};
  return {compare_texts(text_of(kind, first), text_of(other, second), date_order)};
}

OrderComparison compare_lists(std::string_view a, std::string_view b,
                              std::optional<input::DateOrder> date_order, bool is_nested) {
  ByteReader first(a);
  ByteReader second(b);
  for (std::size_t term = 0; !first.at_end() && !second.at_end(); ++term) {
    OrderComparison found =
        compare_parts(take_order_part(first), take_order_part(second), date_order, is_nested);
    found.term = term;
    if (found.result != 0) return found;
  }
  return {is_nested ? first.rest().size() <=> second.rest().size() : std::strong_ordering::equal};
}

}  // namespace

void append_order_part(std::string& order, const Type& type, const arrow::Array& values, std::int64_t row) {
  if (values.IsNull(row)) return append_part(order, PartKind::null, {});
  if (type.kind == TypeKind::list) {
    const rows::ArrayPtr elements = static_cast<const arrow::ListArray&>(values).value_slice(row);
    std::string parts;
    for (std::int64_t i = 0; i < elements->length(); ++i)
      append_order_part(parts, type.fields[0].type, *elements, i);
    return append_part(order, PartKind::list, parts);
  }
  const Value value = rows::value_at(values, row);
  std::string payload;
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (type.kind != TypeKind::string) return append_part(order, PartKind::bytes, *bytes);
    const bool is_null = input::is_null_word(*bytes) || input::is_nan_word(*bytes);
    append_part(order, is_null ? PartKind::null : PartKind::text, is_null ? "" : trim(*bytes));
  } else if (type.kind == TypeKind::date || type.is_timestamp()) {
    const std::int64_t ticks = std::get<std::int64_t>(value);
    const std::int64_t per_second = type.kind == TypeKind::date ? 1 : type.ticks_per_second();
    const std::int64_t rest = ((ticks % per_second) + per_second) % per_second;
    input::append_sortable(
        payload, type.kind == TypeKind::date ? ticks * seconds_per_day : divide_down(ticks, per_second));
    input::append_sortable(payload, rest * (nanos_per_second / per_second));
    append_part(order, PartKind::instant, payload);
  } else if (std::holds_alternative<std::int64_t>(value) || std::holds_alternative<bool>(value)) {
    input::append_sortable(payload, type.kind == TypeKind::boolean ? std::get<bool>(value) ? 1 : 0
                                                                   : std::get<std::int64_t>(value));
    append_part(order, PartKind::integer, payload);
  } else {
    append_part(order, is_nan(value) ? PartKind::null : PartKind::number,
                is_nan(value) ? "" : to_string(type, value));
  }
}

void append_position_part(std::string& order, std::string_view position) {
  append_part(order, PartKind::position, position);
}

OrderComparison compare_orders(std::string_view a, std::string_view b,
                               std::optional<input::DateOrder> date_order) {
  return compare_lists(a, b, date_order, /*is_nested=*/false);
}

std::optional<std::size_t> null_term_of(std::string_view order) {
  ByteReader reader(order);
  for (std::size_t term = 0; !reader.at_end(); ++term) {
    if (take_order_part(reader).first == PartKind::null) return term;
  }
  return std::nullopt;
}

bool is_full_load(std::string_view order) {
  std::string full_load;
  append_position_part(full_load, input::make_position(input::LogKind::full_load, {}));
  return order == full_load;
}

bool lacks_position(std::string_view order) {
  if (order.empty()) return true;
  ByteReader reader(order);
  const auto [kind, payload] = take_order_part(reader);
  return kind == PartKind::position && payload == input::unknown_position();
}

}  // namespace icekeel::edit
