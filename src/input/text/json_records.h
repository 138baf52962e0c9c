#pragma once

// Finding the rows of a JSON file without parsing them: objects one after another, or in an array.

#include <optional>
#include <string>
#include <vector>

#include "format/values/types.h"
#include "input/options.h"

namespace icekeel::input {

/// The byte range and first line of one JSON record.
struct RecordSpan {
  std::size_t offset = 0;
  std::size_t length = 0;
  std::int64_t line = 0;
};

/// An array of rows that is a member of the file's one object, as in {"data": [...]}.
struct JsonWrapper {
  /// The offset of the array's opening bracket.
  std::size_t offset = 0;
  /// The columns that the object must lack for this reading to hold. Its end may not have been seen yet.
  std::vector<Field> absent_columns;
};

/// Examines the start of a file. An object that has the table's columns, `known`, is a row. An object that
/// has none of them is a wrapper if exactly one of its lists has them. If both readings fit, throws an error
/// that names the flags to pass.
std::optional<JsonWrapper> find_json_wrapper(std::string_view start, const InputOptions& options,
                                             const std::vector<Field>& known);

/// A splitter that finds the boundaries of JSON records without parsing them.
class JsonSplitter {
 public:
  /// With a `wrapper`, the text starts at its bracket.
  /// With `takes_nulls`, a bare null is a record too.
  explicit JsonSplitter(std::optional<JsonWrapper> wrapper, bool takes_nulls = false)
      : wrapper_(std::move(wrapper)), takes_nulls_(takes_nulls) {}

  /// Adds the complete records at the start of `text`, and returns the number of bytes consumed. With
  /// `is_last`, it consumes all of the text or throws.
  std::size_t split(std::string_view text, std::int64_t line, bool is_last, std::vector<RecordSpan>& records);

 private:
  void check_end(std::string_view rest, std::int64_t line) const;

  std::optional<JsonWrapper> wrapper_;
  bool takes_nulls_;
  bool is_in_array_ = false;
  bool is_past_rows_ = false;
};

}  // namespace icekeel::input
