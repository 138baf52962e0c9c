#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace icekeel::input {

enum class CellKind : std::uint8_t { null, field, string, number, boolean, object, array };

/// One value of a record, still as text. A record is an `object`, followed in memory by all that is inside
/// it. A `field` is of a delimited file, which gives its values no types.
struct Cell {
  CellKind kind = CellKind::null;
  /// How many of the cells that follow are inside it.
  std::uint32_t inside = 0;
  std::string_view key;
  std::string_view text;
  /// Its members have the keys that they have in every other record of the file.
  bool has_header_keys = false;
  /// Of a `field`: its writer quoted or escaped it, or would have, so it is no word for null.
  bool is_quoted = false;

  bool is_container() const { return kind >= CellKind::object; }
  const Cell* first() const { return this + 1; }
  /// What follows all that is inside it.
  const Cell* next() const { return this + 1 + inside; }
};

/// The cells last only for the call.
using RecordVisitor = std::function<void(const Cell& record, std::int64_t line)>;

}  // namespace icekeel::input
