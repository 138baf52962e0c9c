#include "input/values/type_inference.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "input/values/dates.h"
#include "input/values/numbers.h"
#include "input/values/plain.h"

namespace icekeel::input {
namespace {

/// After this many text values, a column is text, and inference stops for it.
constexpr std::int64_t enough_texts = 100;

template <typename Reading>
void weigh(ReadingVotes& evidence, const std::optional<Reading>& first,
           const std::optional<Reading>& second) {
  if (first && second) {
    evidence.ambiguous += *first != *second ? 1 : 0;
  } else {
    ++evidence.only[first ? 0 : 1];
  }
}

/// "1025", of "-0.10250e7".
std::string significant_digits(std::string_view number) {
  std::string digits = replace_all(number.substr(0, number.find_first_of("eE")), ".", "");
  digits.erase(0, digits.find_first_of("123456789"));
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

/// Whether the nearest double prints as this number again.
bool fits_double(const WrittenNumber& number) {
  constexpr int always_kept = 15;
  if (!number.has_exponent && number.whole_digits + number.scale <= always_kept) return true;
  // Such an integer is an id or a count, and a double could not represent its neighbours.
  if (!number.has_exponent && !number.has_mark) return false;
  const auto nearest = whole_text_as<double>(number.plain);
  if (!nearest) return false;
  const std::string digits = significant_digits(number.plain);
  if (digits == significant_digits(fmt::format("{}", *nearest))) return true;
  // NumPy and Fortran print more digits than a double needs.
  return number.has_exponent && !digits.empty() &&
         digits == significant_digits(fmt::format("{:.{}e}", *nearest, digits.size() - 1));
}

NumberShape shape_of(const WrittenNumber& number, bool is_json) {
  const bool is_whole = !number.has_mark && !number.has_exponent;
  NumberShape shape{.whole_digits = number.whole_digits,
                    .scale = number.scale,
                    .has_fractions = !is_whole,
                    .has_exponents = number.has_exponent,
                    .passes_64_bits = is_whole && number.whole_digits > 18 && !parse_integer(number.plain),
                    .passes_double = !fits_double(number)};
  if (is_json || number.has_exponent) return shape;
  const std::string_view plain = number.plain;
  const std::size_t mark = std::min(plain.find('.'), plain.size());
  if (number.scale > 0) shape.scales.set(std::min<std::size_t>(number.scale, shape.scales.size() - 1));
  shape.has_padding = number.scale > 1 && plain.ends_with('0');
  if (const auto whole = whole_text_as<std::int64_t>(plain.substr(0, mark));
      whole && plain.find_first_not_of(".0", mark) == std::string_view::npos)
    shape.wholes[is_whole ? 0 : 1].set(static_cast<std::uint64_t>(*whole) % shape.wholes[0].size());
  return shape;
}

bool observe_number(TypeInference& column, const Cell& cell) {
  if (is_infinite_or_nan(trim_spaces(cell.text))) {
    for (NumberShape& shape : column.shapes) shape.add({.has_fractions = true, .has_exponents = true});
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
  // The shape only chooses a type, and takes time to work out.
  if (column.known == nullptr && with_point) column.shapes[0].add(shape_of(*with_point, is_json));
  if (column.known == nullptr && with_comma) column.shapes[1].add(shape_of(*with_comma, is_json));
  const WrittenNumber& number = with_point ? *with_point : *with_comma;
  column.codes += cell.kind == CellKind::string || (number.looks_like_a_code && !is_json) ? 1 : 0;
  column.grouped_by_spaces += number.is_grouped_by_spaces && !number.has_mark ? 1 : 0;
  if (!number.currency.empty()) column.currencies.emplace(number.currency);
  return true;
}

bool observe_date(TypeInference& column, std::string_view text) {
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

void observe_scalar(TypeInference& column, const Cell& cell) {
  const std::string_view text = trim_spaces(cell.text);
  const bool is_field = cell.kind == CellKind::field;
  if (column.texts >= enough_texts) return;
  const std::uint32_t null_word = is_field ? null_word_bit(text) : 0;
  column.null_words |= null_word;
  if (text.empty() || null_word != 0) return;
  const std::int64_t texts_before = column.texts;
  if (observe_number(column, cell)) {
    ++column.numbers;
  } else if (observe_date(column, text)) {
    ++column.dates;
  } else {
    const bool is_boolean = cell.kind != CellKind::string && text.size() <= 5 &&
                            (lowercase(text) == "true" || lowercase(text) == "false");
    ++(is_boolean ? column.booleans : column.texts);
  }
  column.ends_with_text = column.texts > texts_before;
  if (column.scalars() == 1) column.starts_with_text = column.ends_with_text;
}

/// The type of what a value of the type `whole` holds under this key, if that is known.
const Type* known_part(const Type* whole, std::string_view key) {
  if (whole == nullptr || !whole->is_nested()) return whole;
  if (whole->kind != TypeKind::structure) return &whole->fields.back().type;
  const auto place = find_named(whole->fields, key);
  return place ? &whole->fields[*place].type : nullptr;
}

void make_map(TypeInference& object) {
  if (std::exchange(object.is_map, true)) return;
  TypeInference values{.name = "value", .known = known_part(object.known, "")};
  for (const TypeInference& member : object.members) values.add(member);
  object.members = {std::move(values)};
  object.places = {};
}

std::size_t member_named(TypeInference& object, std::string_view name) {
  if (object.known != nullptr && object.known->kind != TypeKind::structure) make_map(object);
  if (object.is_map) return 0;
  if (const auto found = find_named(object.members, name)) return *found;
  if (object.members.size() < max_input_columns) {
    object.members.push_back({.name = std::string(name), .known = known_part(object.known, name)});
    return object.members.size() - 1;
  }
  if (object.known != nullptr)
    fail_invalid("its objects have over {} different keys, which is the limit on columns", max_input_columns);
  make_map(object);
  return 0;
}

}  // namespace

void ReadingVotes::add(const ReadingVotes& other) {
  only = {only[0] + other.only[0], only[1] + other.only[1]};
  ambiguous += other.ambiguous;
}

std::optional<std::size_t> ReadingVotes::verdict() const {
  if (only[0] + only[1] == 0) return std::nullopt;
  return only[0] >= only[1] ? 0 : 1;
}

void NumberShape::add(const NumberShape& other) {
  whole_digits = std::max(whole_digits, other.whole_digits);
  scale = std::max(scale, other.scale);
  for (const auto flag :
       {&NumberShape::has_fractions, &NumberShape::has_exponents, &NumberShape::passes_64_bits,
        &NumberShape::passes_double, &NumberShape::has_padding})
    this->*flag = this->*flag || other.*flag;
  scales |= other.scales;
  wholes = {wholes[0] | other.wholes[0], wholes[1] | other.wholes[1]};
}

void TypeInference::add(const Cell& cell) {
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

void TypeInference::add(const TypeInference& other) {
  if (scalars() == 0) starts_with_text = other.starts_with_text;
  if (other.scalars() > 0) ends_with_text = other.ends_with_text;
  null_words |= other.null_words;
  for (const auto count : {&TypeInference::texts, &TypeInference::booleans, &TypeInference::numbers,
                           &TypeInference::dates, &TypeInference::objects, &TypeInference::arrays,
                           &TypeInference::codes, &TypeInference::grouped_by_spaces})
    this->*count += other.*count;
  has_times = has_times || other.has_times;
  has_zones = has_zones || other.has_zones;
  marks.add(other.marks);
  orders.add(other.orders);
  for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i].add(other.shapes[i]);
  currencies.insert_range(other.currencies);
  if (other.is_map) make_map(*this);
  for (const TypeInference& member : other.members) {
    const std::size_t place = member_named(*this, member.name);
    members[place].add(member);
  }
  if (other.elements.empty()) return;
  if (elements.empty()) elements.push_back({.known = known_part(known, "")});
  elements.front().add(other.elements.front());
}

}  // namespace icekeel::input
