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

/// How a file's backslashes are interpreted. Unless the user says that they are text, a bare \N is null.
enum class BackslashReading : std::uint8_t {
  text,
  /// The user said that backslashes are escapes.
  escapes,
  /// The file is evidently a dump. Dumps do not use quotes, so a quoted field is ambiguous.
  dump,
  /// There is no evidence either way, so an unquoted field that could hold escapes is ambiguous.
  unproved,
  /// Like `unproved`, but such a field is ambiguous even if it is quoted.
  unproved_in_quotes,
};

/// By the options, or else by `rows`, the start of a file.
BackslashReading find_backslash_reading(std::string_view rows, char delimiter, const InputOptions& options);

/// Returns nothing if any backslash does not start an escape that dumps use.
std::optional<std::string> unescape_dump_field(std::string_view text, char delimiter);

}  // namespace icekeel::input
