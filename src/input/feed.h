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

/// Some inputs of any formats. Every error names the file and, where it can, the line and the column.
class Feed {
 public:
  /// Looks at the start of each. `known` are the table's columns, or empty if there is no table yet.
  Feed(std::vector<InputSource> sources, InputOptions options, std::vector<Field> known,
       const Resources& resources);
  /// Rows that are already in memory, with the table's columns `known`. Errors call them "the new rows".
  Feed(rows::Batch rows, std::vector<Field> known, const Resources& resources);
  ~Feed();

  /// Every column of the inputs, for the table to store, in a type that holds all its values. They have no
  /// ids. This may read all of every text file.
  std::vector<Field> columns();
  /// The same before `settle_types`, and with any that are the feed's own.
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

  /// In order, one batch at a time. The fields must have distinct ids. Of the fields that a row of text
  /// lacks, one of `vital` is told before any other.
  void read(const std::vector<Field>& fields, const std::function<void(InputRows)>& consume,
            const std::set<int>& vital = {});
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
  /// In place of any inputs.
  std::optional<rows::Batch> rows_;
  /// The known columns, and any that `columns` has offered.
  std::vector<Field> stored_;
};

}  // namespace icekeel::input
