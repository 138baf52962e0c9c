#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/avro/compiler.h"
#include "format/avro/container.h"

namespace icekeel::inline format::avro {

/// A reader of the wanted fields of each record of an Avro file. The file's bytes must outlive the reader.
class Reader {
 public:
  Reader(std::string_view file, Projection& projection, std::size_t cell_count);

  /// Moves to the next record, which invalidates the previous record's cells. Returns false at the end of the
  /// file.
  bool next();

  const Cell& operator[](std::size_t cell) const { return cells_[cell]; }

  std::optional<std::int64_t> optional_integer(std::size_t cell) const {
    return cells_[cell].is_null() ? std::nullopt : std::optional(cells_[cell].integer);
  }

 private:
  Container container_;
  std::shared_ptr<const Program> program_;
  std::vector<Cell> cells_;
  Cursor block_;
  std::size_t records_left_ = 0;
};

/// `cell`, which the spec says is never null.
inline Cell required(const Cell& cell, std::string_view name) {
  if (cell.is_null()) [[unlikely]] {
    fail_invalid("the required field '{}' is null", name);
  }
  return cell;
}

inline std::optional<std::string> optional_bytes(const Cell& cell) {
  return cell.is_null() ? std::nullopt : std::optional<std::string>(cell.bytes);
}

/// `number`, which must lie between `least` and `most`.
inline std::int64_t in_range(std::int64_t number, std::int64_t least, std::int64_t most,
                             std::string_view name) {
  if (number < least || number > most) [[unlikely]] {
    fail_invalid("the field '{}' has the impossible value {}", name, number);
  }
  return number;
}

/// An Iceberg int, which some writers store as a long.
inline int to_int(std::int64_t number, std::string_view name) {
  return static_cast<int>(
      in_range(number, std::numeric_limits<int>::min(), std::numeric_limits<int>::max(), name));
}

}  // namespace icekeel::inline format::avro
