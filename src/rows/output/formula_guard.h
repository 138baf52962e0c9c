#pragma once

// A spreadsheet runs some cells of a CSV file as formulas. An apostrophe before one keeps it text.

#include <string_view>

namespace icekeel::rows {

/// True for a formula such as "=A1" or "-2+3", but not for "+47 123", "-5" or "@name". Also true for text
/// that `is_guarded`, so that removing one apostrophe restores every value.
bool needs_guard(std::string_view text);

/// Whether `text` is an apostrophe followed by text that `needs_guard`.
bool is_guarded(std::string_view text);

}  // namespace icekeel::rows
