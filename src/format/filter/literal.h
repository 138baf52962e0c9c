#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "format/sql_tokens.h"
#include "format/values/value.h"

namespace icekeel::inline format {

/// The syntactic kind of an SQL literal.
enum class LiteralKind : std::uint8_t { null, boolean, number, string, hex, date, time, timestamp };

/// An SQL constant, before it is bound to the type of a column.
struct Literal {
  LiteralKind kind = LiteralKind::null;
  std::string text;
};

/// Reads NULL, TRUE, -1.5, 'text', X'00ff', DATE '…', TIME '…' or TIMESTAMP '…', or a cast of a string to one
/// of those three. If something else comes next, nothing, and the cursor may have moved.
std::optional<Literal> take_literal(SqlTokens& tokens);

/// Converts `literal` exactly to a value of `type`, or returns nothing. A string literal may hold a value of
/// any type.
std::optional<Value> literal_value(const Literal& literal, const Type& type);

/// Throws the usage error for a literal that is not a value of the column.
[[noreturn]] void refuse_literal(const Literal& literal, const Column& column);

}  // namespace icekeel::inline format
