#pragma once

// Parses numbers as people and spreadsheets write them.

#include <optional>
#include <string>

namespace icekeel::input {

/// Without the spaces around it, the no-break ones too.
std::string_view trim_spaces(std::string_view text);

/// A parsed number, with the features of its text that type inference uses.
struct WrittenNumber {
  /// "-1234.50", or with an exponent.
  std::string plain;
  /// "$", or empty.
  std::string_view currency;
  int whole_digits = 0;
  int scale = 0;
  bool has_mark = false;
  bool has_exponent = false;
  /// The text looks like a code or a telephone number, such as "007" or "+4930123456".
  bool looks_like_a_code = false;
  bool is_grouped_by_spaces = false;
};

/// Reads "1,234.5", "1 234.5", "(12)", "12-", "$5" or "1e3", with `decimal_mark` a point or a comma.
std::optional<WrittenNumber> read_number(std::string_view text, char decimal_mark);

/// Whether `text` is a number in JSON's syntax.
bool is_plain_number(std::string_view text);
/// "NaN", "-Infinity", "inf".
bool is_infinite_or_nan(std::string_view text);

}  // namespace icekeel::input
