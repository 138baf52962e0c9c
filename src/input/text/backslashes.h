#pragma once

// The backslashes of a database's text dump, such as PostgreSQL's COPY and MySQL's INTO OUTFILE write.

#include <optional>
#include <string>
#include <string_view>

#include "input/options.h"

namespace icekeel::input {

constexpr std::string_view dump_null = "\\N";
/// PostgreSQL's line after the last row.
constexpr std::string_view dump_end = "\\.";

/// What a file's backslashes are. Unless the user says that they are text, a bare \N is null.
enum class BackslashReading : std::uint8_t {
  text,
  /// The user said so.
  escapes,
  /// The file shows that it is a dump. Those quote nothing, so a field in quotes is in doubt.
  dump,
  /// Nothing shows which, so a field that could hold escapes is in doubt, unless it is in quotes.
  unproved,
  /// The same, and even if it is in quotes.
  unproved_in_quotes,
};

/// By the options, or else by `rows`, the start of a file.
BackslashReading find_backslash_reading(std::string_view rows, char delimiter, const InputOptions& options);

/// Nothing if one of its backslashes starts no escape that a dump has.
std::optional<std::string> unescape_dump_field(std::string_view text, char delimiter);

}  // namespace icekeel::input
