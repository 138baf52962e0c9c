#include "format/filter/comparison.h"

#include <algorithm>
#include <array>
#include <span>

#include "format/values/value_text.h"

namespace icekeel::inline format {
namespace {

struct Operator {
  std::string_view symbol;
  Test test;
  /// The test to use when the constant is on the left.
  Test mirrored;
};

constexpr std::array<Operator, 8> operators = {{{"=", Test::in, Test::in},
                                                {"==", Test::in, Test::in},
                                                {"!=", Test::not_in, Test::not_in},
                                                {"<>", Test::not_in, Test::not_in},
                                                {"<", Test::less, Test::greater},
                                                {"<=", Test::less_equal, Test::greater_equal},
                                                {">", Test::greater, Test::less},
                                                {">=", Test::greater_equal, Test::less_equal}}};

const Operator* take_operator(SqlTokens& tokens) {
  for (const Operator& candidate : operators) {
    if (tokens.accept(candidate.symbol)) return &candidate;
  }
  return nullptr;
}

bool take_path(SqlTokens& tokens, Comparison& comparison) {
  for (const std::string_view constant : {"null", "true", "false", "current_date", "current_timestamp"}) {
    if (tokens.peek().is(constant)) return false;
  }
  do {
    if (!tokens.peek().is_name()) return false;
    comparison.path.push_back(tokens.take().text);
  } while (tokens.accept("."));
  return true;
}

bool take_operand(SqlTokens& tokens, Comparison& comparison) {
  auto literal = take_literal(tokens);
  if (!literal) return false;
  comparison.literals.push_back(*std::move(literal));
  return true;
}

bool take_list(SqlTokens& tokens, Comparison& comparison) {
  if (!tokens.accept("(")) return false;
  do {
    if (!take_operand(tokens, comparison)) return false;
  } while (tokens.accept(","));
  return tokens.accept(")");
}

bool take_prefix_pattern(SqlTokens& tokens, Comparison& comparison) {
  const Token& pattern = tokens.take();
  if (pattern.kind != TokenKind::string || !pattern.text.ends_with('%')) return false;
  comparison.literals = {{LiteralKind::string, pattern.text.substr(0, pattern.text.size() - 1)}};
  return comparison.literals.front().text.find_first_of("%_\\") == std::string::npos;
}

/// Parses the operator and operands that follow the column.
bool take_test(SqlTokens& tokens, Comparison& comparison) {
  if (const Operator* found = take_operator(tokens)) {
    comparison.test = found->test;
    return take_operand(tokens, comparison);
  }
  const bool has_is = tokens.accept("is");
  const bool has_not = tokens.accept("not");
  const auto choose = [&](Test test) { comparison.test = has_not ? opposite(test) : test; };
  if (has_is && tokens.accept("null")) {
    choose(Test::is_null);
    return true;
  }
  if (has_is) {
    choose(Test::in);
    comparison.literals = {{LiteralKind::number, "NaN"}};
    return tokens.accept("nan");
  }
  if (tokens.accept("in")) {
    choose(Test::in);
    return take_list(tokens, comparison);
  }
  if (tokens.accept("like")) {
    choose(Test::starts_with);
    return take_prefix_pattern(tokens, comparison);
  }
  if (tokens.accept("between")) {
    comparison.test = has_not ? Test::any_of : Test::all_of;
    return take_operand(tokens, comparison) && tokens.accept("and") && take_operand(tokens, comparison);
  }
  comparison.literals = {{LiteralKind::boolean, "true"}};  // A column by itself.
  return !has_not;
}

bool is_exact_number(const Type& type) {
  return type.kind == TypeKind::int32 || type.kind == TypeKind::int64 || type.kind == TypeKind::decimal;
}

/// An ordering against a number that the column cannot hold, such as `id < 2.5` or `id > 1e30`.
Predicate bind_between_values(Test test, const Field& field, const ScaledNumber& number) {
  const auto narrow = static_cast<std::int64_t>(number.unscaled);
  std::optional<Value> floor;
  if (field.type.kind == TypeKind::decimal) {
    floor = if_in_range(field.type, number.unscaled);
  } else if (narrow == number.unscaled) {
    floor = if_in_range(field.type, narrow);
  }
  const bool wants_lower = test == Test::less || test == Test::less_equal;
  if (floor)
    return column_test(wants_lower ? Test::less_equal : Test::greater, field.id, field.type, {*floor});
  if (wants_lower == (number.unscaled > 0)) return column_test(Test::not_null, field.id, field.type);
  return {.test = Test::never};
}

Predicate bind_test(Test test, const Column& column, std::span<const Literal> literals) {
  const Field& field = *column.field;
  const bool is_list = test == Test::in || test == Test::not_in;
  std::vector<Value> values;
  for (const Literal& literal : literals) {
    if (auto value = literal_value(literal, field.type)) {
      if (is_null(*value) && test != Test::in) return {.test = Test::never};
      if (!is_null(*value)) values.push_back(*std::move(value));
      continue;
    }
    const bool is_number = literal.kind == LiteralKind::number && is_exact_number(field.type);
    const auto number = is_number ? parse_scaled(literal.text, field.type.scale) : std::nullopt;
    if (!number) refuse_literal(literal, column);
    if (!is_list) return bind_between_values(test, field, *number);
  }
  return column_test(test, field.id, field.type, std::move(values));
}

}  // namespace

std::optional<Comparison> take_comparison(SqlTokens& tokens) {
  const std::size_t start = tokens.position();
  if (Comparison mirrored; take_operand(tokens, mirrored)) {
    const Operator* found = take_operator(tokens);
    if (found == nullptr || !take_path(tokens, mirrored)) return std::nullopt;
    mirrored.test = found->mirrored;
    return mirrored;
  }
  tokens.seek(start);
  Comparison comparison;
  return take_path(tokens, comparison) && take_test(tokens, comparison) ? std::optional(comparison)
                                                                        : std::nullopt;
}

std::optional<Predicate> bind_comparison(const Comparison& comparison, const Column& column,
                                         bool is_negated) {
  const Type& type = column.field->type;
  const bool has_order = type.kind != TypeKind::unknown && type.kind < TypeKind::variant;
  if (column.repeated || (!has_order && !comparison.literals.empty())) return std::nullopt;
  if (comparison.test >= Test::starts_with && type.kind != TypeKind::string) return std::nullopt;

  const std::span literals(comparison.literals);
  if (comparison.test >= Test::is_null)
    return bind_test(is_negated ? opposite(comparison.test) : comparison.test, column, literals);
  if ((comparison.test == Test::all_of) != is_negated) {
    return all_of({bind_test(Test::greater_equal, column, literals.first(1)),
                   bind_test(Test::less_equal, column, literals.last(1))});
  }
  return any_of(
      {bind_test(Test::less, column, literals.first(1)), bind_test(Test::greater, column, literals.last(1))});
}

}  // namespace icekeel::inline format
