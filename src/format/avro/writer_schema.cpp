#include "format/avro/writer_schema.h"

#include <set>

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/avro/encoder.h"
#include "format/avro/schema.h"

namespace icekeel::inline format::avro {
namespace {

using Names = std::set<std::string>;

std::size_t decimal_bytes(const Type& type) {
  return encode_decimal(power_of_ten(type.precision) - 1).size();
}

/// Java leaves non-ASCII letters unescaped, which strict parsers reject. Escaping them is safe, since readers
/// match by field id.
std::string legal_name(std::string_view name, Names& taken) {
  const std::string escaped = escape_name(name);
  std::string legal;
  for (std::string_view rest = escaped; !rest.empty();) {
    const auto [value, length] = first_code_point(rest);
    const std::uint32_t code = value.value_or(U'\ufffd');
    legal += code < 0x80 ? std::string(1, rest.front()) : fmt::format("_x{:X}", code);
    rest.remove_prefix(length);
  }
  while (legal.empty() || !taken.insert(legal).second) legal += '_';
  return legal;
}

/// Avro allows a name to be defined only once, and PyIceberg cannot follow a reference to a named type, so
/// each use gets a new name.
Json fixed(std::string name, std::size_t size, const Json& more, Names& defined) {
  while (!defined.insert(name).second) name += '_';
  Json type = {{"type", "fixed"}, {"name", name}, {"size", size}};
  type.update(more);
  return type;
}

Json primitive(const Type& type, Names& defined) {
  if (type.is_timestamp()) {
    const bool is_micros = type.kind == TypeKind::timestamp || type.kind == TypeKind::timestamptz;
    return {{"type", "long"},
            {"logicalType", is_micros ? "timestamp-micros" : "timestamp-nanos"},
            {"adjust-to-utc", type.has_zone()}};
  }
  switch (type.kind) {
    case TypeKind::boolean:
    case TypeKind::int32:
    case TypeKind::int64:
    case TypeKind::float32:
    case TypeKind::float64:
    case TypeKind::string: return to_string(type);
    case TypeKind::binary: return "bytes";
    case TypeKind::date: return {{"type", "int"}, {"logicalType", "date"}};
    case TypeKind::time: return {{"type", "long"}, {"logicalType", "time-micros"}};
    case TypeKind::uuid: return fixed("uuid_fixed", 16, {{"logicalType", "uuid"}}, defined);
    case TypeKind::fixed:
      return fixed(fmt::format("fixed_{}", type.length), type.length, Json::object(), defined);
    case TypeKind::decimal:
      return fixed(fmt::format("decimal_{}_{}", type.precision, type.scale), decimal_bytes(type),
                   {{"logicalType", "decimal"}, {"precision", type.precision}, {"scale", type.scale}},
                   defined);
    default: throw Error(ErrorKind::unsupported, fmt::format("a manifest cannot hold a {}", to_string(type)));
  }
}

Json record(std::string_view name, const std::vector<Field>& fields, Names& defined);

Json type_of(const Field& field, Names& defined) {
  const std::vector<Field>& parts = field.type.fields;
  Json type;
  if (field.type.kind == TypeKind::structure) {
    type = record(fmt::format("r{}", field.id), parts, defined);
  } else if (field.type.kind == TypeKind::list) {
    type = {{"type", "array"}, {"items", type_of(parts[0], defined)}, {"element-id", parts[0].id}};
  } else if (field.type.kind == TypeKind::map) {
    type = {{"type", "array"},
            {"items", record(fmt::format("k{}_v{}", parts[0].id, parts[1].id), parts, defined)},
            {"logicalType", "map"}};
  } else {
    type = primitive(field.type, defined);
  }
  return field.required ? type : Json::array({"null", type});
}

Json record(std::string_view name, const std::vector<Field>& fields, Names& defined) {
  Json members = Json::array();
  Names taken;
  for (const Field& field : fields) {
    const std::string legal = legal_name(field.name, taken);
    Json member = {{"name", legal}, {"type", type_of(field, defined)}};
    if (!field.required) member["default"] = nullptr;
    if (legal != field.name) member["iceberg-field-name"] = field.name;
    member["field-id"] = field.id;
    members.push_back(std::move(member));
  }
  return {{"type", "record"}, {"name", name}, {"fields", std::move(members)}};
}

bool holds(const Type& type, const Value& value) {
  switch (type.kind) {
    case TypeKind::boolean: return std::holds_alternative<bool>(value);
    case TypeKind::float32:
    case TypeKind::float64: return std::holds_alternative<double>(value);
    // Truncating the most negative decimals gives one digit more than their precision.
    case TypeKind::decimal:
      return std::holds_alternative<Int128>(value) && encode_value(type, value).size() <= decimal_bytes(type);
    case TypeKind::string:
    case TypeKind::binary: return std::holds_alternative<std::string>(value);
    case TypeKind::uuid:
    case TypeKind::fixed: return std::holds_alternative<std::string>(value) && if_in_range(type, value);
    default: return std::holds_alternative<std::int64_t>(value) && if_in_range(type, value);
  }
}

}  // namespace

std::string schema_json(std::string_view record_name, const std::vector<Field>& fields) {
  Names defined;
  return to_text(record(record_name, fields, defined));
}

void put_value(std::string& out, const Type& type, const Value& value) {
  if (!holds(type, value)) fail_invalid("'{}' is not a valid {}", to_string(type, value), to_string(type));
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    put_long(out, *integer);
  } else if (type.kind == TypeKind::string || type.kind == TypeKind::binary) {
    put_bytes(out, std::get<std::string>(value));
  } else {
    const std::string bytes = encode_value(type, value);
    if (const auto* unscaled = std::get_if<Int128>(&value))
      out.append(decimal_bytes(type) - bytes.size(), *unscaled < 0 ? '\xff' : '\0');
    out += bytes;
  }
}

}  // namespace icekeel::inline format::avro
