#include "format/values/types.h"

#include <array>
#include <limits>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"

namespace icekeel::inline format {
namespace {

/// In the order of TypeKind.
constexpr std::array<std::string_view, 23> type_names = {
    "unknown", "boolean",   "int",         "long",         "float",          "double", "decimal", "date",
    "time",    "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns", "string", "uuid",    "fixed",
    "binary",  "variant",   "geometry",    "geography",    "struct",         "list",   "map"};

constexpr int max_decimal_digits = 38;

std::optional<TypeKind> primitive_kind(std::string_view name) {
  for (std::uint8_t kind = 0; kind < std::to_underlying(TypeKind::structure); ++kind) {
    if (type_names.at(kind) == name) return static_cast<TypeKind>(kind);
  }
  return std::nullopt;
}

bool set_number(int& target, std::string_view text, int least, int most) {
  const auto number = parse_integer(trim(text));
  if (!number || *number < least || *number > most) return false;
  target = static_cast<int>(*number);
  return true;
}

bool set_parameters(Type& type, const std::vector<std::string>& parameters) {
  switch (type.kind) {
    case TypeKind::decimal:
      return parameters.size() == 2 && set_number(type.precision, parameters[0], 1, max_decimal_digits) &&
             set_number(type.scale, parameters[1], -max_decimal_digits, max_decimal_digits);
    case TypeKind::fixed:
      return parameters.size() == 1 &&
             set_number(type.length, parameters[0], 0, std::numeric_limits<int>::max());
    case TypeKind::geometry: type.crs = trim(join(parameters, ",")); return true;
    case TypeKind::geography:
      if (!parameters.empty()) type.crs = trim(parameters[0]);
      if (parameters.size() > 1) type.algorithm = trim(parameters[1]);
      return parameters.size() <= 2;
    default: return parameters.empty();
  }
}

void collect_columns(const std::vector<Field>& fields, const Column& parent, std::vector<Column>& columns) {
  for (const Field& field : fields) {
    Column column{.field = &field, .path = parent.path, .repeated = parent.repeated};
    column.path.push_back(field.name);
    columns.push_back(column);
    column.repeated = column.repeated || field.type.kind != TypeKind::structure;
    collect_columns(field.type.fields, column, columns);
  }
}

}  // namespace

std::int64_t Type::ticks_per_second() const {
  const bool nanos = kind == TypeKind::timestamp_ns || kind == TypeKind::timestamptz_ns;
  return nanos ? nanos_per_second : micros_per_second;
}

std::string Column::name() const {
  return join(path, ".");
}

std::vector<Column> all_columns(const Schema& schema) {
  std::vector<Column> columns;
  collect_columns(schema.fields, {}, columns);
  return columns;
}

Column resolve_column(const Schema& schema, const std::vector<std::string>& path) {
  const std::string typed = join(path, ".");
  std::vector<Column> alike;
  std::vector<std::string> names;
  for (const Column& column : all_columns(schema)) {
    if (column.path == path) return column;
    names.push_back(column.name());
    if (lowercase(names.back()) == lowercase(typed)) alike.push_back(column);
  }
  if (alike.size() == 1) return alike.front();
  if (alike.empty())
    throw Error(ErrorKind::usage, fmt::format("there is no column '{}'", typed),
                suggest_one_of(typed, names));
  throw Error(ErrorKind::usage,
              fmt::format("'{}' could be the column '{}' or '{}'", typed, alike[0].name(), alike[1].name()),
              "Write the name in the same case as the schema does.");
}

Column resolve_dotted_column(const Schema& schema, const std::string& name) {
  const bool is_top_level = std::ranges::contains(schema.fields, name, &Field::name);
  return resolve_column(schema, is_top_level ? std::vector{name} : split(name, '.'));
}

std::optional<Column> find_column(const Schema& schema, int field_id) {
  for (Column& column : all_columns(schema)) {
    if (column.field->id == field_id) return std::move(column);
  }
  return std::nullopt;
}

Type parse_primitive_type(std::string_view text) {
  text = trim(text);
  const auto open = text.find_first_of("([");
  const auto kind = primitive_kind(lowercase(trim(text.substr(0, open))));
  if (!kind) {
    throw Error(ErrorKind::unsupported, fmt::format("'{}' is not an Iceberg type", text.substr(0, 100)),
                "icekeel knows the types of format versions 1 to 3; a newer release may know this one.");
  }
  Type type{.kind = *kind};
  std::vector<std::string> parameters;
  bool closed = true;
  if (open != std::string_view::npos) {
    closed = text.back() == (text[open] == '(' ? ')' : ']');
    parameters = split(text.substr(open + 1, text.size() - open - 2), ',');
  }
  if (!closed || !set_parameters(type, parameters)) {
    fail_invalid("the type '{}' has wrong parameters", text.substr(0, 100));
  }
  return type;
}

std::string to_string(const Type& type) {
  const std::string_view name = type_names.at(std::to_underlying(type.kind));
  if (type.kind == TypeKind::decimal) return fmt::format("decimal({}, {})", type.precision, type.scale);
  if (type.kind == TypeKind::fixed) return fmt::format("fixed[{}]", type.length);
  if (!type.algorithm.empty()) return fmt::format("{}({}, {})", name, type.crs, type.algorithm);
  if (!type.crs.empty()) return fmt::format("{}({})", name, type.crs);
  if (!type.is_nested()) return std::string(name);
  std::vector<std::string> parts;
  parts.reserve(type.fields.size());
  for (const Field& field : type.fields) {
    parts.push_back((type.kind == TypeKind::structure ? field.name + ": " : "") + to_string(field.type));
  }
  return fmt::format("{}<{}>", name, join(parts, ", "));
}

}  // namespace icekeel::inline format
