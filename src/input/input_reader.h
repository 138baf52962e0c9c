#pragma once

#include <set>

#include "input/examined_input.h"
#include "input/parquet_rows.h"
#include "input/stages.h"

namespace icekeel::input {

/// A reader that splits one input into jobs, each of which returns some of its rows as `fields`. The
/// constructor's arguments must outlive the jobs, but the reader itself need not.
class InputReader {
 public:
  /// `stored` are the columns that the table has or will get, and `priority_ids` is as for `Feed::read`.
  InputReader(const ExaminedInput& input, const std::vector<Field>& fields, const std::vector<Field>& stored,
              const std::set<int>& priority_ids);

  /// The rows are those of the input numbered `index`.
  std::optional<Job<InputRows>> next(std::size_t index);

 private:
  struct Shared;

  std::optional<Job<InputRows>> next_of_parquet();
  std::optional<Job<InputRows>> next_of_text();

  std::shared_ptr<Shared> shared_;
  std::optional<TextFile> text_;
  std::optional<ParquetRows> parquet_;
};

}  // namespace icekeel::input
