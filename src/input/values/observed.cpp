#include "input/values/observed.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "input/values/dates.h"
#include "input/values/numbers.h"

namespace icekeel {
namespace {

/// After so many, a column is text, and there is no more to learn of it.
constexpr std::int64_t enough_texts = 100;

template <typename Reading>
void weigh(Evidence& evidence, const std::optional<Reading>& first, const std::optional<Reading>& second) {
  if (first && second) {
    evidence.doubtful += *first != *second ? 1 : 0;
  } else {
    ++evidence.only[first ? 0 : 1];
  }
}

void widen(NumberShape& shape, const NumberShape& other) {
  shape = {std::max(shape.whole_digits, other.whole_digits),
           std::max(shape.scale, other.scale),
           std::max(shape.significant_digits, other.significant_digits),
           shape.has_fractions || other.has_fractions,
           shape.has_exponents || other.has_exponents,
           shape.passes_64_bits || other.passes_64_bits};
}

NumberShape shape_of(const WrittenNumber& number) {
  const std::string_view digits = std::string_view(number.plain).substr(0, number.plain.find_first_of("eE"));
  const std::size_t first = digits.find_first_of("123456789");
  const std::string_view significant =
      first == std::string_view::npos ? ""
                                      : digits.substr(first, digits.find_last_of("123456789") + 1 - first);
  const bool is_whole = !number.has_mark && !number.has_exponent;
  // A double keeps 17 digits of a measurement, but only 15 of a whole number that must stay exact.
  const int exact_digits = is_whole && number.whole_digits > 15 ? 18 : 0;
  return {number.whole_digits,
          number.scale,
          std::max(static_cast<int>(significant.size()) - (significant.contains('.') ? 1 : 0), exact_digits),
          !is_whole,
          number.has_exponent,
          is_whole && number.whole_digits > 18 && !parse_integer(number.plain)};
}

bool observe_number(Observed& column, const Cell& cell) {
  if (is_infinite_or_nan(trim_spaces(cell.text))) {
    for (NumberShape& shape : column.shapes) widen(shape, {.has_fractions = true, .has_exponents = true});
    column.codes += cell.kind == CellKind::string ? 1 : 0;
    return true;
  }
  const bool is_json = cell.kind == CellKind::number;
  const auto with_point = read_number(cell.text, '.');
  const bool has_marks = !is_json && cell.text.find_first_of(".,") != std::string_view::npos;
  const auto with_comma = has_marks ? read_number(cell.text, ',') : with_point;
  if (!with_point && !with_comma) return false;
  const auto plain = [](const WrittenNumber& number) { return std::string_view(number.plain); };
  if (has_marks) weigh(column.marks, with_point.transform(plain), with_comma.transform(plain));
  if (with_point) widen(column.shapes[0], shape_of(*with_point));
  if (with_comma) widen(column.shapes[1], shape_of(*with_comma));
  const WrittenNumber& number = with_point ? *with_point : *with_comma;
  column.codes += cell.kind == CellKind::string || (number.looks_like_a_code && !is_json) ? 1 : 0;
  column.grouped_by_spaces += number.is_grouped_by_spaces && !number.has_mark ? 1 : 0;
  if (!number.currency.empty()) column.currencies.emplace(number.currency);
  return true;
}

bool observe_date(Observed& column, std::string_view text) {
  const auto time = read_written_time(text);
  if (!time || !time->has_date) return false;
  constexpr std::int64_t any_century = 2000;
  const auto day_first = days_of(*time, DateOrder::dmy, any_century);
  const auto month_first = days_of(*time, DateOrder::mdy, any_century);
  if (!day_first && !month_first) return time->has_short_year && days_of(*time, DateOrder::ymd, any_century);
  if (!time->order) weigh(column.orders, day_first, month_first);
  column.has_times = column.has_times || time->has_time;
  column.has_zones = column.has_zones || time->offset_seconds;
  return true;
}

void observe_scalar(Observed& column, const Cell& cell) {
  const std::string_view text = trim_spaces(cell.text);
  const bool is_field = cell.kind == CellKind::field;
  if (is_field && (text == "NULL" || text == "\\N")) ++column.null_words;
  if (column.texts >= enough_texts) return;
  if (text.empty() || (is_field && is_null_word(text))) return;
  if (observe_number(column, cell)) {
    ++column.numbers;
  } else if (observe_date(column, text)) {
    ++column.dates;
  } else {
    const bool is_boolean = cell.kind != CellKind::string && text.size() <= 5 &&
                            (lowercase(text) == "true" || lowercase(text) == "false");
    ++(is_boolean ? column.booleans : column.texts);
  }
}

/// The type of what a value of the type `whole` holds under this key, if that is known.
const Type* known_part(const Type* whole, std::string_view key) {
  if (whole == nullptr || !whole->is_nested()) return whole;
  if (whole->kind != TypeKind::structure) return &whole->fields.back().type;
  const auto place = find_named(whole->fields, key);
  return place ? &whole->fields[*place].type : nullptr;
}

void make_map(Observed& object) {
  if (std::exchange(object.is_map, true)) return;
  Observed values{.name = "value", .known = known_part(object.known, "")};
  for (const Observed& member : object.members) values.add(member);
  object.members = {std::move(values)};
  object.places = {};
}

std::size_t member_named(Observed& object, std::string_view name) {
  if (object.known != nullptr && object.known->kind != TypeKind::structure) make_map(object);
  if (object.is_map) return 0;
  if (const auto found = find_named(object.members, name)) return *found;
  if (object.members.size() < most_input_columns) {
    object.members.push_back({.name = std::string(name), .known = known_part(object.known, name)});
    return object.members.size() - 1;
  }
  if (object.known != nullptr)
    fail_invalid("its objects have over {} different keys, which is the limit on columns",
                 most_input_columns);
  make_map(object);
  return 0;
}

struct Verdicts {
  Evidence marks;
  Evidence orders;
};

/// The verdict of a whole file needs every column that has one to agree.
std::optional<std::size_t> settle(const Evidence& column, const Evidence& file) {
  if (column.verdict()) return column.verdict();
  return file.only[0] > 0 && file.only[1] > 0 ? std::nullopt : file.verdict();
}

bool is_consistent(const Evidence& evidence) {
  return evidence.only[0] == 0 || evidence.only[1] == 0;
}

bool holds_numbers(const Observed& column) {
  return column.numbers > 0 && column.texts + column.booleans + column.dates + column.codes == 0 &&
         column.grouped_by_spaces < column.numbers && column.currencies.size() <= 1 &&
         is_consistent(column.marks);
}

Type number_type(const NumberShape& shape) {
  constexpr int most_digits = 38;
  if (!shape.has_fractions && !shape.passes_64_bits) return {.kind = TypeKind::int64};
  if (shape.has_exponents || (shape.has_fractions && shape.significant_digits <= 17))
    return {.kind = TypeKind::float64};
  if (shape.whole_digits + shape.scale > most_digits) return {.kind = TypeKind::string};
  return {.kind = TypeKind::decimal, .precision = most_digits, .scale = shape.scale};
}

Type infer_type(const Observed& column, const Evidence& marks, bool expects_commas,
                const InputOptions& options) {
  const std::int64_t scalars = column.texts + column.booleans + column.numbers + column.dates;
  const auto field_of = [&](const Observed& part, const std::string& name) {
    return Field{.name = name, .type = infer_type(part, marks, expects_commas, options)};
  };
  if (scalars + column.objects + column.arrays == 0) return {.kind = TypeKind::unknown};
  if (scalars + column.objects == 0)
    return {.kind = TypeKind::list, .fields = {field_of(column.elements.at(0), "element")}};
  if (scalars + column.arrays == 0 && column.is_map) {
    const Field key{.name = "key", .type = {.kind = TypeKind::string}, .required = true};
    return {.kind = TypeKind::map, .fields = {key, field_of(column.members.at(0), "value")}};
  }
  if (scalars + column.arrays == 0) {
    Type type{.kind = TypeKind::structure};
    for (const Observed& member : column.members) type.fields.push_back(field_of(member, member.name));
    return type;
  }
  if (column.objects + column.arrays > 0) return {.kind = TypeKind::string};
  if (column.booleans == scalars) return {.kind = TypeKind::boolean};
  if (column.dates == scalars && is_consistent(column.orders)) {
    const bool has_zone = column.has_zones || !options.time_zone.empty();
    return {.kind = !column.has_times ? TypeKind::date
                    : has_zone        ? TypeKind::timestamptz
                                      : TypeKind::timestamp};
  }
  if (!holds_numbers(column)) return {.kind = TypeKind::string};
  const auto mark = options.decimal_mark ? std::optional<std::size_t>(*options.decimal_mark == ',' ? 1 : 0)
                                         : settle(column.marks, marks);
  // In doubt it is given the type that makes the reader ask.
  if (!mark && column.marks.doubtful > 0) return {.kind = TypeKind::float64};
  return number_type(column.shapes[mark.value_or(expects_commas ? 1 : 0)]);
}

/// Calls `visit` for each primitive column that has been seen.
void pair_up(const Observed& seen, const Field& field,
             const std::function<void(const Observed&, const Field&)>& visit) {
  if (!field.type.is_nested()) return visit(seen, field);
  for (const Observed& part : field.type.kind == TypeKind::list ? seen.elements : seen.members) {
    const auto place = field.type.kind == TypeKind::structure ? find_named(field.type.fields, part.name)
                                                              : field.type.fields.size() - 1;
    if (place) pair_up(part, field.type.fields[*place], visit);
  }
}

}  // namespace

void Evidence::add(const Evidence& other) {
  only = {only[0] + other.only[0], only[1] + other.only[1]};
  doubtful += other.doubtful;
}

std::optional<std::size_t> Evidence::verdict() const {
  if (only[0] + only[1] == 0) return std::nullopt;
  return only[0] >= only[1] ? 0 : 1;
}

void Observed::add(const Cell& cell) {
  if (cell.kind == CellKind::null) return;
  if (!cell.is_container()) return observe_scalar(*this, cell);
  const bool is_array = cell.kind == CellKind::array;
  ++(is_array ? arrays : objects);
  if (is_array && elements.empty()) elements.push_back({.known = known_part(known, "")});
  std::size_t position = 0;
  for (const Cell* part = cell.first(); part != cell.next(); part = part->next()) {
    const auto find = [&] { return member_named(*this, part->key); };
    const std::size_t place = is_array || is_map ? 0 : *places.at(position++, part->key, find);
    (is_array ? elements : members)[place].add(*part);
  }
}

void Observed::add(const Observed& other) {
  for (const auto count :
       {&Observed::texts, &Observed::booleans, &Observed::numbers, &Observed::dates, &Observed::objects,
        &Observed::arrays, &Observed::codes, &Observed::grouped_by_spaces, &Observed::null_words})
    this->*count += other.*count;
  has_times = has_times || other.has_times;
  has_zones = has_zones || other.has_zones;
  marks.add(other.marks);
  orders.add(other.orders);
  for (std::size_t i = 0; i < shapes.size(); ++i) widen(shapes[i], other.shapes[i]);
  currencies.insert_range(other.currencies);
  if (other.is_map) make_map(*this);
  for (const Observed& member : other.members) {
    const std::size_t place = member_named(*this, member.name);
    members[place].add(member);
  }
  if (other.elements.empty()) return;
  if (elements.empty()) elements.push_back({.known = known_part(known, "")});
  elements.front().add(other.elements.front());
}

std::vector<Field> infer_columns(const Observed& record, bool expects_commas, const InputOptions& options) {
  Evidence marks;
  for (const Observed& column : record.members) {
    if (holds_numbers(column)) marks.add(column.marks);
  }
  std::vector<Field> fields;
  for (const Observed& column : record.members)
    fields.push_back({.name = column.name, .type = infer_type(column, marks, expects_commas, options)});
  return fields;
}

void keep_all_digits(std::vector<Field>& columns, const Observed& all_records) {
  for (const Observed& seen : all_records.arrays > 0 ? all_records.elements : all_records.members) {
    const auto place = all_records.arrays > 0 && columns.size() == 1 ? 0 : find_named(columns, seen.name);
    if (!place) continue;
    Type& type = columns[*place].type;
    keep_all_digits(type.fields, seen);
    if (type.is_nested() || seen.objects + seen.arrays > 0 || !holds_numbers(seen)) continue;
    // Each file has its own decimal mark.
    NumberShape either = seen.shapes[0];
    widen(either, seen.shapes[1]);
    const Type exact = number_type(either);
    if (exact.kind == TypeKind::decimal && (type.kind == TypeKind::float64 || type.kind == TypeKind::string))
      type = exact;
  }
}

Spellings find_spellings(const Observed& record, const std::vector<Field>& fields, bool expects_commas) {
  const Field whole{.type = {.kind = TypeKind::structure, .fields = fields}};
  const auto is_typed = [](const Field& field) { return field.type.kind < TypeKind::string; };
  Verdicts file;
  pair_up(record, whole, [&](const Observed& column, const Field& field) {
    if (!is_typed(field)) return;
    file.marks.add(column.marks);
    file.orders.add(column.orders);
  });
  Spellings spellings;
  for (const Column& column : all_columns({.fields = fields}))
    spellings.columns[column.field->id].expects_commas = expects_commas;
  pair_up(record, whole, [&](const Observed& column, const Field& field) {
    if (!is_typed(field)) return;
    Spelling& spelling = spellings.columns[field.id];
    spelling.decimal_mark =
        settle(column.marks, file.marks).transform([](std::size_t way) { return way == 0 ? '.' : ','; });
    spelling.date_order = settle(column.orders, file.orders).transform([](std::size_t way) {
      return static_cast<DateOrder>(way);
    });
    if (!column.currencies.empty()) spelling.currency = *column.currencies.begin();
    spellings.has_doubts = spellings.has_doubts || (column.marks.doubtful > 0 && !column.marks.verdict()) ||
                           (column.orders.doubtful > 0 && !column.orders.verdict());
  });
  return spellings;
}

}  // namespace icekeel
