#pragma once

// Rows as lines of text.

#include <string>
#include <vector>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

enum class CsvText : std::uint8_t {
  verbatim,
  /// With an apostrophe before each text that a spreadsheet would run.
  guarded,
};

/// RFC 4180, with LF line ends. Null is nothing, and nested values are JSON. Text is in quotes wherever a
/// reader could take it for something else, as the empty string could be taken for null.
std::string csv_header(const std::vector<Field>& fields, CsvText text);
std::string csv_lines(const std::vector<Field>& fields, const Batch& batch, CsvText text);

/// Bare separators at the end of a file are a spreadsheet's padding, so a last row of nulls starts with \N.
/// This holds each such row back until it is known whether another follows.
class CsvEnding {
 public:
  /// What may now be written, given a batch and its `csv_lines`.
  std::string pass(const Batch& batch, std::string lines);
  std::string finish() const { return held_.empty() ? "" : "\\N" + held_; }

 private:
  std::string held_;
};

/// One object for each row, as `row_json` gives it.
std::string json_lines(const std::vector<Field>& fields, const Batch& batch);

}  // namespace icekeel::rows
