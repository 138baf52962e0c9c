#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "format/avro/program.h"
#include "format/avro/schema.h"

namespace icekeel::inline format::avro {

/// The form in which a reader wants a field. The writer may wrap any of these in a union with null.
enum class Shape : std::uint8_t {
  integer,  ///< An int or a long.
  boolean,
  bytes,   ///< A string, bytes or a fixed.
  scalar,  ///< Any primitive.
  record,
  tuple,  ///< A record whose fields may, as a last resort, be matched by position.
  list,   ///< An array; or a map, whose items are then records of `key` and `value`.
};

/// A field that a reader wants.
struct Wanted {
  int id = 0;
  /// Names to match when no field has the id. Errors use the first name.
  std::vector<std::string> names;
  Shape shape = Shape::integer;
  /// The cell that receives the value. A record has no cell, and a list's item has its own `ItemCells`.
  int cell = no_cell;
  /// Whether the writer's schema must have the field.
  bool required = false;
  /// A record's fields, or a list's one item.
  std::vector<Wanted> parts;
};

/// A program that reads `fields` from records of the `writer` schema.
Program compile(const Node& writer, const std::vector<Wanted>& fields);

/// The fields to read from one kind of file. It caches the last compiled program, since neighbouring files
/// mostly share a schema, and compiling costs more than reading a small file. Not thread-safe.
class Projection {
 public:
  explicit Projection(std::vector<Wanted> fields) : fields_(std::move(fields)) {}

  std::shared_ptr<const Program> program_for(std::string_view schema_json);

 private:
  std::vector<Wanted> fields_;
  std::string last_schema_json_;
  std::shared_ptr<const Program> last_program_;
};

}  // namespace icekeel::inline format::avro
