#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline format {

/// The kinds of Iceberg type.
enum class TypeKind : std::uint8_t {
  unknown,
  boolean,
  int32,
  int64,
  float32,
  float64,
  decimal,
  date,
  time,
  timestamp,
  timestamptz,
  timestamp_ns,
  timestamptz_ns,
  string,
  uuid,
  fixed,
  binary,
  variant,
  geometry,
  geography,
  structure,
  list,
  map,
};

struct Field;

/// An Iceberg type, primitive or nested.
struct Type {
  TypeKind kind = TypeKind::unknown;
  int precision = 0;      ///< Of a decimal.
  int scale = 0;          ///< Of a decimal.
  int length = 0;         ///< Of a fixed.
  std::string crs;        ///< Of a geometry or geography; empty for the default.
  std::string algorithm;  ///< Of a geography; empty for the default.
  /// A struct's fields; a list's `element`; a map's `key` and `value`.
  std::vector<Field> fields;

  bool is_nested() const { return kind >= TypeKind::structure; }
  bool is_timestamp() const { return kind >= TypeKind::timestamp && kind <= TypeKind::timestamptz_ns; }
  bool has_zone() const { return kind == TypeKind::timestamptz || kind == TypeKind::timestamptz_ns; }
  /// For a time or timestamp only.
  std::int64_t ticks_per_second() const;
};

/// A field of a schema or of a nested type, like Java's `NestedField`.
struct Field {
  int id = 0;
  std::string name;
  Type type;
  bool required = false;
  std::optional<std::string> doc;
  /// Defaults are kept as the JSON text of the spec's single-value serialization.
  std::optional<std::string> initial_default;
  std::optional<std::string> write_default;
};

/// A table schema.
struct Schema {
  int id = 0;
  std::vector<Field> fields;
  std::vector<int> identifier_field_ids;
};

/// A field at any depth of a schema, with its path. It points into the schema.
struct Column {
  const Field* field = nullptr;
  std::vector<std::string> path;
  /// Whether the field is inside a list or map, so that a row may hold any number of its values.
  bool repeated = false;

  /// Returns the full name, such as "address.city".
  std::string name() const;
};

/// Every field of `schema`, parents before their children.
std::vector<Column> all_columns(const Schema& schema);

/// Finds the column at `path`: an exact match, or else the only match when case is ignored. Throws a usage
/// error with a suggestion if there is none.
Column resolve_column(const Schema& schema, const std::vector<std::string>& path);
/// Like `resolve_column`, for a name as it is typed: a top-level column, or else a path such as
/// "address.city".
Column resolve_dotted_column(const Schema& schema, const std::string& name);
std::optional<Column> find_column(const Schema& schema, int field_id);

/// Parses a type that the spec writes as one string, such as "decimal(9, 2)".
Type parse_primitive_type(std::string_view text);
/// Returns the spec's name for the type. Nested types are written as "struct<a: int>", "list<int>" and
/// "map<string, int>".
std::string to_string(const Type& type);

}  // namespace icekeel::inline format
