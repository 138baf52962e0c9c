#pragma once

// Why manifests are quick to read: a file's schema is compiled once into a short program that puts the
// wanted fields into numbered cells and skips the others. Running it allocates nothing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/avro/cursor.h"
#include "format/avro/schema.h"

namespace icekeel::inline format::avro {

struct Step;
using Program = std::vector<Step>;

/// A value that a program read. It points into the block that it was read from.
struct Cell {
  /// As written, and `null` also when the schema lacks the field.
  Kind kind = Kind::null;
  /// A boolean or an integer; the number of items of an array or map.
  std::int64_t integer = 0;
  /// The bytes of a string, bytes, fixed, float or double; the encoded items of an array or map.
  std::string_view bytes;
  /// The step that read the value, which knows its logical type and how to read its items.
  const Step* step = nullptr;

  bool is_null() const { return kind == Kind::null; }
};

/// The operation of one step of a program.
enum class Op : std::uint8_t {
  skip_longs,  ///< `width` of them.
  skip_bytes,
  skip_fixed,  ///< `width` bytes.
  read_boolean,
  read_long,
  read_bytes,
  read_fixed,  ///< `width` bytes.
  choose,      ///< A union: run one of `programs`.
  items,  ///< An array or map: `programs[0]` skips an item and, if it is wanted, `programs[1]` reads one.
};

constexpr int no_cell = -1;

/// One instruction of a program, which reads a value into a cell or skips it.
struct Step {
  Op op = Op::skip_fixed;
  Kind kind = Kind::null;
  int cell = no_cell;
  std::size_t width = 0;
  std::vector<Program> programs;
  std::string logical_type;
};

/// Reads one record into `cells`, which the caller has cleared.
void run(const Program& program, Cursor& cursor, std::span<Cell> cells);

/// The cells of one item of an array or map.
using ItemCells = std::array<Cell, 4>;

/// Calls `visit(const ItemCells&)` for each item of a cell that holds an array or map, or is null.
template <typename Visit>
void for_each_item(const Cell& list, Visit visit) {
  if (list.is_null()) return;
  Cursor cursor(list.bytes);
  for (ItemBlock block = read_item_block(cursor); block.count > 0; block = read_item_block(cursor)) {
    if (block.count > list.bytes.size()) fail_invalid("a list claims more items than it has bytes");
    for (std::size_t i = 0; i < block.count; ++i) {
      ItemCells cells;
      run(list.step->programs[1], cursor, cells);
      visit(cells);
    }
  }
}

}  // namespace icekeel::inline format::avro
