#pragma once

// A term that compares one column with constants.

#include <optional>
#include <string>
#include <vector>

#include "format/filter/literal.h"
#include "format/filter/predicate.h"

namespace icekeel::inline format {

/// A comparison of one column with literals, as parsed and not yet bound to a schema.
struct Comparison {
  std::vector<std::string> path;
  /// BETWEEN is `all_of` with two literals, and NOT BETWEEN is `any_of`.
  Test test = Test::in;
  std::vector<Literal> literals;
};

/// Returns nothing if some other kind of term comes next. The cursor moves in either case.
std::optional<Comparison> take_comparison(SqlTokens& tokens);

/// Returns nothing if only an SQL engine can evaluate the comparison. Throws if a literal is not a value of
/// the column.
std::optional<Predicate> bind_comparison(const Comparison& comparison, const Column& column, bool is_negated);

}  // namespace icekeel::inline format
