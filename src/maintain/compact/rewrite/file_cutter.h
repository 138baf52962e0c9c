#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>

#include "rows/batch.h"

namespace icekeel::maintain {

/// Splits a stream of sorted rows at the ends of files, which `file_ends` gives.
class FileCutter {
 public:
  /// The stream starts at the row `first_row` of all the group's rows. `ends` must outlive the cutter.
  FileCutter(std::span<const std::int64_t> ends, std::int64_t first_row)
      : ends_(std::ranges::upper_bound(ends, first_row), ends.end()), row_(first_row) {}

  void add(rows::Batch batch, const std::function<void(const rows::Batch&)>& write,
           const std::function<void()>& end_file) {
    for (; !ends_.empty() && ends_.front() <= row_ + batch.rows; ends_ = ends_.subspan(1)) {
      const std::int64_t count = ends_.front() - std::exchange(row_, ends_.front());
      write(rows::slice(batch, 0, count));
      end_file();
      batch = rows::slice(batch, count, batch.rows - count);
    }
    row_ += batch.rows;
    if (batch.rows > 0) write(batch);
  }

 private:
  std::span<const std::int64_t> ends_;
  std::int64_t row_;
};

}  // namespace icekeel::maintain
