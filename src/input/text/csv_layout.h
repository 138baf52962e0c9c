#pragma once

#include "format/values/types.h"
#include "input/options.h"
#include "input/text/backslashes.h"
#include "input/text/csv.h"

namespace icekeel::input {

/// How one delimited file is laid out.
struct CsvLayout {
  CsvDialect dialect;
  /// By position. A name is empty where the column has neither a name nor values.
  std::vector<std::string> names;
  bool has_header = true;
  /// The writer quotes every field, so "" is its only way to write null.
  bool quotes_all = false;
  /// Where the first row is, in bytes of UTF-8 and in lines.
  std::size_t rows_offset = 0;
  std::int64_t rows_line = 1;
  BackslashReading backslashes = BackslashReading::text;
  /// By position: whether the header has the name in quotes.
  std::vector<bool> quoted_names;
};

/// Infers the layout from the start of a file. `is_whole` is true if `start` is the whole file. `known` are
/// the table's columns, if there is a table. If the delimiter or the header is ambiguous, throws an error
/// that names the flag to pass.
CsvLayout find_csv_layout(std::string_view start, bool is_whole, const InputOptions& options,
                          const std::vector<Field>& known);

}  // namespace icekeel::input
