#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "format/deletes/positions.h"

namespace icekeel::maintain {

/// Where the rows of a bin-pack went. Its outputs, end to end, hold the live rows of stretches of its inputs,
/// so a row's number there follows from its old position and from the dead rows before it.
class RowOrder {
 public:
  /// Next come the live rows of an input from `first` up to, but not including, `end`.
  void append(std::size_t input, std::int64_t first, std::int64_t end, const Positions& dead);
  /// Counted through all the outputs. Nothing for a row that was dead, or that the input does not have.
  std::optional<std::int64_t> number_of(std::size_t input, std::int64_t position,
                                        const Positions& dead) const;
  std::int64_t rows() const { return rows_; }

  struct Run {
    std::size_t input = 0;
    std::int64_t first = 0;
    std::int64_t end = 0;
  };
  /// Appending these makes the same order again.
  std::vector<Run> runs() const { return runs_; }

 private:
  struct Stretch {
    std::int64_t first = 0;
    std::int64_t first_number = 0;
  };

  /// By input and end.
  std::map<std::pair<std::size_t, std::int64_t>, Stretch> stretches_;
  std::vector<Run> runs_;
  std::int64_t rows_ = 0;
};

}  // namespace icekeel::maintain
