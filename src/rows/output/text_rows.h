#pragma once

// Rows as lines of text.

#include <string>
#include <vector>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// Whether CSV output is protected against formula injection.
enum class CsvText : std::uint8_t {
  verbatim,
  /// With an apostrophe before each text that a spreadsheet would run.
  guarded,
};

/// These write RFC 4180, with LF line ends. Null is an empty field, and nested values are JSON. Text is
/// quoted wherever a reader could mistake it for something else, as the empty string could be mistaken for
/// null.
std::string csv_header(const std::vector<Field>& fields, CsvText text);
std::string csv_lines(const std::vector<Field>& fields, const Batch& batch, CsvText text);

/// A filter for the end of CSV output. Readers treat bare separators at the end of a file as a spreadsheet's
/// padding, so a final row of nulls must start with \N. This class holds back each such row until it is known
/// whether another row follows.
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
