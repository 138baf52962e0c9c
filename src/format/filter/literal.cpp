#include "format/filter/literal.h"

#include "base/error.h"
#include "base/text.h"
#include "format/values/value_text.h"

namespace icekeel::inline format {
namespace {

std::optional<LiteralKind> temporal_kind(const Token& type_name) {
  if (type_name.is("date")) return LiteralKind::date;
  if (type_name.is("time")) return LiteralKind::time;
  if (type_name.is("timestamp") || type_name.is("timestamptz") || type_name.is("timestamp_ntz"))
    return LiteralKind::timestamp;
  return std::nullopt;
}

std::optional<Literal> typed(const Token& type_name, const Token& text) {
  const auto kind = temporal_kind(type_name);
  if (!kind || text.kind != TokenKind::string) return std::nullopt;
  return Literal{*kind, text.text};
}

bool is_numeric(TypeKind kind) {
  return kind >= TypeKind::int32 && kind <= TypeKind::decimal;
}

bool suits(const Literal& literal, const Type& type) {
  const bool is_on_calendar = type.kind == TypeKind::date || type.is_timestamp();
  switch (literal.kind) {
    case LiteralKind::boolean: return type.kind == TypeKind::boolean;
    case LiteralKind::number: return is_numeric(type.kind);
    case LiteralKind::hex: return type.kind == TypeKind::binary || type.kind == TypeKind::fixed;
    case LiteralKind::date: return is_on_calendar && parse_value({.kind = TypeKind::date}, literal.text);
    case LiteralKind::time: return type.kind == TypeKind::time;
    case LiteralKind::timestamp: return is_on_calendar;
    // Is 'ab' two bytes or one? Engines differ.
    default: return type.kind != TypeKind::binary && type.kind != TypeKind::fixed;
  }
}

std::string_view example_of(const Type& type) {
  if (type.is_timestamp()) return "'2026-01-31 12:00:00'";
  if (is_numeric(type.kind)) return "42";
  switch (type.kind) {
    case TypeKind::boolean: return "true";
    case TypeKind::date: return "'2026-01-31'";
    case TypeKind::time: return "'12:00:00'";
    case TypeKind::string: return "'text'";
    case TypeKind::uuid: return "'f79c3e09-677c-4bbd-a479-3f349cb785e7'";
    case TypeKind::fixed:
    case TypeKind::binary: return "X'00ff'";
    default: return "NULL";
  }
}

}  // namespace

std::optional<Literal> take_literal(SqlTokens& tokens) {
  const Token& first = tokens.take();
  if (first.is("null")) return Literal{};
  if (first.is("true") || first.is("false")) return Literal{LiteralKind::boolean, first.text};
  if (first.kind == TokenKind::number) return Literal{LiteralKind::number, first.text};
  if (first.kind == TokenKind::string)
    return tokens.accept("::") ? typed(tokens.take(), first) : Literal{LiteralKind::string, first.text};

  const Token& second = tokens.take();
  if ((first.is("-") || first.is("+")) && second.kind == TokenKind::number)
    return Literal{LiteralKind::number, first.text + second.text};
  if (first.is("x") && second.kind == TokenKind::string) return Literal{LiteralKind::hex, second.text};
  if (!first.is("cast") || !second.is("(")) return typed(first, second);
  const Token& text = tokens.take();
  const auto literal = tokens.accept("as") ? typed(tokens.take(), text) : std::nullopt;
  return tokens.accept(")") ? literal : std::nullopt;
}

std::optional<Value> literal_value(const Literal& literal, const Type& type) {
  if (literal.kind == LiteralKind::null) return Value{};
  return suits(literal, type) ? parse_value(type, literal.text) : std::nullopt;
}

void refuse_literal(const Literal& literal, const Column& column) {
  const Type& type = column.field->type;
  const bool is_bare = literal.kind == LiteralKind::number || literal.kind == LiteralKind::boolean;
  throw Error(ErrorKind::usage,
              fmt::format("{0}{1}{0} is not a value of the column '{2}', whose type is {3}",
                          is_bare ? "" : "'", literal.text.substr(0, 100), column.name(), to_string(type)),
              fmt::format("Write a value such as {}.", example_of(type)));
}

}  // namespace icekeel::inline format
