#pragma once

// Private to the filter parser: a term that compares one column with constants.

#include <optional>
#include <string>
#include <vector>

#include "format/filter/literal.h"
#include "format/filter/predicate.h"

namespace icekeel::inline format {

/// As typed, before the column is looked up.
struct Comparison {
  std::vector<std::string> path;
  /// BETWEEN is `all_of` with two literals, and NOT BETWEEN is `any_of`.
  Test test = Test::in;
  std::vector<Literal> literals;
};

/// Nothing if some other kind of term comes next. Either way the cursor moves.
std::optional<Comparison> take_comparison(SqlTokens& tokens);

/// Nothing if only an SQL engine can work it out. Throws if a literal is no value of the column.
std::optional<Predicate> bind_comparison(const Comparison& comparison, const Column& column, bool is_negated);

}  // namespace icekeel::inline format
