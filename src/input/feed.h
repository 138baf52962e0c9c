#pragma once

// The rows of a user's files, as a table's columns.

#include <set>

#include "input/input_rows.h"
#include "input/names.h"
#include "input/options.h"
#include "input/sources.h"
#include "input/values/value_format.h"
#include "rows/scan.h"

namespace icekeel::input {

struct ExaminedInput;

/// A set of input files, in any formats, read as a table's columns. Every error names the file and, where
/// possible, the line and the column.
class Feed {
 public:
  /// Examines the start of each file. `known` are the table's columns, or empty if there is no table yet.
  Feed(std::vector<InputSource> sources, InputOptions options, std::vector<Field> known,
       const Resources& resources);
  /// Rows that are already in memory, with the table's columns `known`. Errors call them "the new rows".
  Feed(rows::Batch rows, std::vector<Field> known, const Resources& resources);
  ~Feed();

  /// Every column of the inputs, for the table to store, in a type that holds all its values. They have no
  /// ids. This may read all of every text file.
  std::vector<Field> columns();
  /// Like `columns`, but before `settle_types`, and including the change feed's own columns.
  std::vector<Field> columns_as_found();
  std::optional<FeedTool> tool() const { return options_.feed; }
  const InputSource& source(std::size_t input) const;
  /// Whether any input is CSV, whose values have no types.
  bool has_delimited_text() const;
  /// Whether the inputs are known to have no rows.
  bool is_empty() const;
  /// False if it is certain, without reading on, that the inputs have no column beyond the known ones.
  bool may_have_new_columns() const;
  /// "'b' is not in a.csv", for each of `fields` that would be null in all the rows of an input.
  std::vector<std::string> absences(const std::vector<Field>& fields) const;

  /// Reads the rows in order, one batch at a time. The fields must have distinct ids. If a text row lacks
  /// several fields, one in `priority_ids` is reported before any other.
  void read(const std::vector<Field>& fields, const std::function<void(InputRows)>& consume,
            const std::set<int>& priority_ids = {});
  /// "a.csv, line 12".
  std::string describe(std::size_t input, std::int64_t place) const;
  /// Throws if a file has changed since it was found.
  void check_unchanged() const;

 private:
  InputOptions options_;
  /// A struct of the known columns.
  Type known_;
  Resources resources_;
  std::vector<ExaminedInput> inputs_;
  /// In-memory rows, used instead of `inputs_`.
  std::optional<rows::Batch> rows_;
  /// The known columns, and any that `columns` has offered.
  std::vector<Field> stored_;
};

}  // namespace icekeel::input
