#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace icekeel::input {

/// The kinds of value that a CSV or JSON record can hold.
enum class CellKind : std::uint8_t { null, field, string, number, boolean, object, array };

/// One value of a record, still as text. A record is an `object`, followed in memory by all that is inside
/// it. A `field` is of a delimited file, which gives its values no types.
struct Cell {
  CellKind kind = CellKind::null;
  /// How many of the following cells are its descendants.
  std::uint32_t inside = 0;
  std::string_view key;
  std::string_view text;
  /// The members have the same keys as in every other record of the file.
  bool has_header_keys = false;
  /// For a `field`: the writer quoted or escaped it, or would have done so, so its text is not a null marker.
  bool is_quoted = false;

  bool is_container() const { return kind >= CellKind::object; }
  const Cell* first() const { return this + 1; }
  /// Returns the cell after this one's descendants.
  const Cell* next() const { return this + 1 + inside; }
};

/// The cells last only for the call.
using RecordVisitor = std::function<void(const Cell& record, std::int64_t line)>;

}  // namespace icekeel::input
