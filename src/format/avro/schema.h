#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline format::avro {

/// The kinds of Avro type.
enum class Kind : std::uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  fixed,
  enumeration,
  record,
  array,
  map,
  choice,  ///< A union.
};

struct Node;

/// A child of an Avro type: a record's field, a union's branch, or the item of an array or map.
struct Member {
  /// Empty, except in a record.
  std::string name;
  /// Iceberg's `field-id`, if the writer gave one.
  std::optional<int> id;
  /// Shared, because a named type may be used many times.
  std::shared_ptr<const Node> type;
};

/// An Avro type, as its writer declared it.
struct Node {
  Kind kind = Kind::null;
  std::string logical_type;
  /// Of a decimal.
  int precision = 0;
  int scale = 0;
  /// The size of a fixed.
  std::size_t size = 0;
  /// A record's fields; a union's branches; the one item type of an array or map.
  std::vector<Member> members;

  /// The depth and node count of this type, with every named type expanded. Both are limited.
  int depth = 1;
  std::size_t nodes = 1;
};

/// Names are accepted whether or not they are legal Avro. Recursive types are rejected, since Iceberg has
/// none.
std::shared_ptr<const Node> parse_schema(std::string_view json);

/// Escapes `name` as Iceberg Java does in Avro and Parquet: "a.b" becomes "a_x2Eb", and "1st" becomes "_1st".
std::string escape_name(std::string_view name);

}  // namespace icekeel::inline format::avro
