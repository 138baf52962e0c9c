#pragma once

// Delimited text. Arrow's parser is not used: it cannot tell a record's line, and lets an unclosed quote
// swallow the rest of a file.

#include <deque>
#include <string>
#include <vector>

#include "input/cell.h"

namespace icekeel::input {

/// The delimiter, quoting and escaping rules of a delimited file.
struct CsvDialect {
  char delimiter = ',';
  /// Zero for none.
  char quote = '"';
  char escape = 0;
  /// As in "a, b, c".
  bool skips_spaces = false;
  /// The character by which lines are counted.
  char newline = '\n';
  /// As in a database's dump, a backslash escapes what follows it, even a delimiter or a line end. The cursor
  /// leaves such escapes in the text.
  bool has_backslash_escapes = false;
};

/// A tokenizer that splits text into records, which end at LF, CRLF or CR. The text must outlive the cursor.
class CsvCursor {
 public:
  CsvCursor(std::string_view text, const CsvDialect& dialect, std::int64_t first_line)
      : text_(text), dialect_(dialect), next_line_(first_line) {}

  /// Appends the next record's cells, which last until the next call. A quoted one is a `string`, and any
  /// other a `field`. False at the end. Throws, naming the line, for a quote that is not closed or is
  /// followed by text.
  bool next(std::vector<Cell>& cells);
  /// Skips one line, ignoring any quotes in it.
  void skip_line();

  /// Where the last record started.
  std::int64_t line() const { return line_; }
  std::int64_t next_line() const { return next_line_; }
  std::size_t offset() const { return at_; }

 private:
  bool at_field_end() const;
  std::string_view take_quoted();
  /// A quoted field that has quotes or lines inside, or is not well formed.
  std::string_view take_escaped();
  std::string_view take_plain();
  void take_line_end();

  std::string_view text_;
  CsvDialect dialect_;
  std::size_t at_ = 0;
  std::int64_t line_ = 0;
  std::int64_t next_line_;
  std::deque<std::string> unescaped_;
};

/// How much of `text`, which starts at a record and has more to follow, is whole records.
std::size_t whole_records_length(std::string_view text, const CsvDialect& dialect);

/// How much of `records` is left without the blank lines and bare separators at its end.
std::size_t length_before_padding(std::string_view records, const CsvDialect& dialect);

}  // namespace icekeel::input
