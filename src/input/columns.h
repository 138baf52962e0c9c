#pragma once

// Putting together the columns of many inputs.

#include "format/values/types.h"

namespace icekeel::input {

/// Adds `more` to `columns`, by name. Where two types differ, the column takes one that holds both.
void unite_columns(std::vector<Field>& columns, const std::vector<Field>& more);

/// Gives every column a type that all engines read: one of only nulls becomes a string, and nanoseconds
/// become microseconds.
void settle_types(std::vector<Field>& columns);

}  // namespace icekeel::input
