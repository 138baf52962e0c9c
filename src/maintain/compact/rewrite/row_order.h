#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "format/deletes/positions.h"

namespace icekeel::maintain {

/// Maps input rows to output rows after a bin-pack. The concatenated outputs hold the live rows of ranges of
/// the inputs, so a row's output number follows from its old position and the deleted rows before it.
class RowOrder {
 public:
  /// Appends the live rows of an input from `first` up to, but not including, `end`.
  void append(std::size_t input, std::int64_t first, std::int64_t end, const Positions& dead);
  /// The row's number, counted across all the outputs. Nothing for a deleted row, or one that the input does
  /// not have.
  std::optional<std::int64_t> number_of(std::size_t input, std::int64_t position,
                                        const Positions& dead) const;
  std::int64_t rows() const { return rows_; }

  /// A half-open range of positions in one input.
  struct Run {
    std::size_t input = 0;
    std::int64_t first = 0;
    std::int64_t end = 0;
  };
  /// Appending these runs rebuilds the same order.
  std::vector<Run> runs() const { return runs_; }

 private:
  /// The first position of a run, and the output number of its first live row.
  struct Stretch {
    std::int64_t first = 0;
    std::int64_t first_number = 0;
  };

  /// Keyed by input and end position.
  std::map<std::pair<std::size_t, std::int64_t>, Stretch> stretches_;
  std::vector<Run> runs_;
  std::int64_t rows_ = 0;
};

}  // namespace icekeel::maintain
