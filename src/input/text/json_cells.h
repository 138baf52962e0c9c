#pragma once

#include <memory>
#include <string>
#include <vector>

#include "input/cell.h"

namespace icekeel::input {

/// A parser of JSON objects and arrays into cells. A number keeps all its digits, and may be NaN or Infinity,
/// as Python writes them.
class JsonCells {
 public:
  JsonCells();
  ~JsonCells();

  /// The result lasts until the next call. Throws unless `text` is one object or array.
  const Cell& parse(std::string_view text);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  std::string padded_;
  std::vector<Cell> cells_;
};

/// The inverse of `JsonCells::parse`. The text has no spaces.
std::string json_text(const Cell& cell);

}  // namespace icekeel::input
