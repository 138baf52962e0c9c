#include "edit/ddl.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/values/value_text.h"

namespace icekeel::edit {
namespace {

using enum TypeKind;

const std::map<std::string, TypeKind> type_names = {
    {"array", list},
    {"bigint", int64},
    {"binary", binary},
    {"bool", boolean},
    {"boolean", boolean},
    {"byte", int32},
    {"char", string},
    {"date", date},
    {"dec", decimal},
    {"decimal", decimal},
    {"double", float64},
    {"fixed", fixed},
    {"float", float32},
    {"geography", geography},
    {"geometry", geometry},
    {"int", int32},
    {"integer", int32},
    {"list", list},
    {"long", int64},
    {"map", map},
    {"numeric", decimal},
    {"real", float32},
    {"short", int32},
    {"smallint", int32},
    {"string", string},
    {"struct", structure},
    {"time", time},
    {"timestamp", timestamptz},
    {"timestamp_ltz", timestamptz},
    {"timestamp_ns", timestamp_ns},
    {"timestamp_ntz", timestamp},
    {"timestamptz", timestamptz},
    {"timestamptz_ns", timestamptz_ns},
    {"tinyint", int32},
    {"unknown", unknown},
    {"uuid", uuid},
    {"varchar", string},
    {"variant", variant},
    {"void", unknown},
};

const std::map<std::string, TransformKind> transform_names = {
    {"bucket", TransformKind::bucket},     {"date", TransformKind::day},
    {"date_hour", TransformKind::hour},    {"day", TransformKind::day},
    {"days", TransformKind::day},          {"hour", TransformKind::hour},
    {"hours", TransformKind::hour},        {"identity", TransformKind::identity},
    {"month", TransformKind::month},       {"months", TransformKind::month},
    {"truncate", TransformKind::truncate}, {"year", TransformKind::year},
    {"years", TransformKind::year},
};

template <typename Kind>
Kind take_keyword(SqlTokens& tokens, const std::map<std::string, Kind>& names, std::string_view what) {
  if (tokens.peek().kind != TokenKind::word) tokens.fail(fmt::format("a {}", what));
  const std::string word = lowercase(tokens.take().text);
  if (const auto found = names.find(word); found != names.end()) return found->second;
  const std::vector<std::string> known(std::from_range, std::views::keys(names));
  throw Error(ErrorKind::usage, fmt::format("'{}' is not a {}", word, what), suggest_one_of(word, known));
}

int take_number(SqlTokens& tokens, int least, int most = std::numeric_limits<int>::max()) {
  const auto number =
      tokens.peek().kind == TokenKind::number ? parse_integer(tokens.peek().text) : std::nullopt;
  if (!number || *number < least || *number > most)
    tokens.fail(fmt::format("a whole number from {} to {}", least, most));
  tokens.take();
  return static_cast<int>(*number);
}

/// Spark takes a string in either kind of quotes.
bool is_string(const Token& token) {
  return token.kind == TokenKind::string || token.kind == TokenKind::quoted_name;
}

bool take_not_null(SqlTokens& tokens) {
  if (!tokens.accept("not")) return false;
  tokens.expect("null");
  return true;
}

/// Such as "OGC:CRS84" or "srid:4326", quoted or not.
std::string take_crs(SqlTokens& tokens) {
  const std::size_t first = tokens.position();
  while (tokens.peek().kind == TokenKind::word || tokens.peek().kind == TokenKind::number ||
         tokens.peek().is(":"))
    tokens.take();
  if (tokens.position() > first) {
    const std::string crs = tokens.source_between(first, tokens.position());
    if (crs.find_first_of(",()") == std::string::npos) return parse_integer(crs) ? "srid:" + crs : crs;
  } else if (is_string(tokens.peek()) && !trim(tokens.peek().text).empty() &&
             tokens.peek().text.find_first_of(",()") == std::string::npos) {
    return std::string(trim(tokens.take().text));
  }
  tokens.fail("a coordinate reference system, such as srid:4326");
}

void take_parameters(SqlTokens& tokens, Type& type) {
  constexpr int max_digits = 38;
  if (type.kind == decimal) type.precision = 10;
  const bool is_square = type.kind == fixed && tokens.accept("[");
  if (type.kind == fixed && !is_square && !tokens.peek().is("(")) tokens.fail("a length, as in fixed[16]");
  if (!is_square && !tokens.accept("(")) return;
  if (type.kind == decimal) {
    type.precision = take_number(tokens, 1, max_digits);
    if (tokens.accept(",")) type.scale = take_number(tokens, 0, type.precision);
  } else if (type.kind == fixed) {
    type.length = take_number(tokens, 1);
  } else if (type.kind == string) {
    take_number(tokens, 1);  // Iceberg's strings have no limit.
  } else if (type.kind == geometry || type.kind == geography) {
    type.crs = take_crs(tokens);
    if (type.kind == geography && tokens.accept(",")) {
      for (const char* algorithm : {"spherical", "vincenty", "thomas", "andoyer", "karney"}) {
        if (type.algorithm.empty() && tokens.accept(algorithm)) type.algorithm = algorithm;
      }
      if (type.algorithm.empty()) tokens.fail("spherical, vincenty, thomas, andoyer or karney");
    }
  } else {
    throw Error(ErrorKind::usage, fmt::format("the type {} takes no parameters", to_string(type)));
  }
  tokens.expect(is_square ? "]" : ")");
}

Field take_field_rest(SqlTokens& tokens, std::string name, int depth);

Type take_nested_type(SqlTokens& tokens, int depth) {
  SqlTokens::check_depth(depth);
  Type type{.kind = take_keyword(tokens, type_names, "type")};
  if (!type.is_nested()) {
    take_parameters(tokens, type);
    return type;
  }
  const auto take_member = [&](const char* name) {
    Field member{.name = name, .type = take_nested_type(tokens, depth + 1)};
    member.required = take_not_null(tokens) || member.name == "key";
    type.fields.push_back(std::move(member));
  };
  tokens.expect("<");
  if (type.kind == list) {
    take_member("element");
  } else if (type.kind == map) {
    take_member("key");
    tokens.expect(",");
    take_member("value");
  } else {
    do {
      type.fields.push_back(take_field_rest(tokens, tokens.take_name(), depth + 1));
    } while (tokens.accept(","));
  }
  tokens.expect(">");
  return type;
}

Field take_field_rest(SqlTokens& tokens, std::string name, int depth) {
  tokens.accept(":");
  Field field{.name = std::move(name), .type = take_nested_type(tokens, depth)};
  while (true) {
    if (take_not_null(tokens)) {
      field.required = true;
    } else if (tokens.accept("comment")) {
      if (!is_string(tokens.peek())) tokens.fail("a comment in quotes");
      field.doc = tokens.take().text;
    } else if (tokens.accept("default")) {
      field.initial_default = field.write_default = take_default(tokens, field.type);
    } else {
      return field;
    }
  }
}

std::pair<Transform, ColumnPath> take_term(SqlTokens& tokens) {
  if (!tokens.peek(1).is("(")) return {Transform{}, tokens.take_path()};
  Transform transform{.kind = take_keyword(tokens, transform_names, "transform")};
  tokens.expect("(");
  const bool has_parameter =
      transform.kind == TransformKind::bucket || transform.kind == TransformKind::truncate;
  // Spark puts the number first, and Trino last.
  if (has_parameter && !tokens.peek().is_name()) {
    transform.parameter = take_number(tokens, 1);
    tokens.expect(",");
  }
  ColumnPath column = tokens.take_path();
  if (has_parameter && transform.parameter == 0) {
    if (!tokens.accept(",")) tokens.fail("a number too, as in bucket(16, id)");
    transform.parameter = take_number(tokens, 1);
  }
  tokens.expect(")");
  return {transform, std::move(column)};
}

template <typename Take>
auto parse_list(std::string_view text, Take take) {
  SqlTokens tokens(text);
  std::vector<std::invoke_result_t<Take, SqlTokens&>> items;
  do {
    items.push_back(take(tokens));
  } while (tokens.accept(","));
  if (!tokens.at_end()) tokens.fail("a comma or the end");
  return items;
}

}  // namespace

Type take_type(SqlTokens& tokens) {
  return take_nested_type(tokens, 1);
}

Field take_column_rest(SqlTokens& tokens, std::string name) {
  return take_field_rest(tokens, std::move(name), 1);
}

std::optional<std::string> take_default(SqlTokens& tokens, const Type& type) {
  if (tokens.accept("null")) return std::nullopt;
  // The word of DATE '2026-01-31' or X'ff' adds nothing to the column's type.
  if (tokens.peek().kind == TokenKind::word && tokens.peek(1).kind == TokenKind::string) tokens.take();
  std::string text = tokens.accept("-") ? "-" : "";
  const Token& literal = tokens.peek();
  if (literal.kind != TokenKind::number && !is_string(literal) && !literal.is("true") && !literal.is("false"))
    tokens.fail("a constant");
  text += tokens.take().text;
  const auto value = parse_value(type, text);
  const double* real = value ? std::get_if<double>(&*value) : nullptr;
  if (!value || (real != nullptr && !std::isfinite(*real))) {
    throw Error(ErrorKind::usage,
                fmt::format("'{}' cannot be the default of a column of type {}", text, to_string(type)),
                "A default is a constant of a primitive type, such as 3, 'text' or '2026-01-31'.");
  }
  return to_text(to_json(type, *value));
}

Type parse_type(std::string_view text) {
  SqlTokens tokens(text);
  Type type = take_type(tokens);
  tokens.expect_end();
  return type;
}

std::vector<Field> parse_columns(std::string_view text) {
  return parse_list(text, [](SqlTokens& tokens) { return take_column_rest(tokens, tokens.take_name()); });
}

std::vector<ColumnPath> parse_column_paths(std::string_view text) {
  return parse_list(text, [](SqlTokens& tokens) { return tokens.take_path(); });
}

std::vector<PartitionTerm> parse_partition_terms(std::string_view text) {
  return parse_list(text, [](SqlTokens& tokens) {
    auto [transform, column] = take_term(tokens);
    return PartitionTerm{transform, std::move(column), tokens.accept("as") ? tokens.take_name() : ""};
  });
}

std::vector<SortTerm> parse_sort_terms(std::string_view text) {
  return parse_list(text, [](SqlTokens& tokens) {
    auto [transform, column] = take_term(tokens);
    SortTerm term{transform, std::move(column), !tokens.accept("asc") && tokens.accept("desc")};
    term.nulls_first = !term.descending;
    if (tokens.accept("nulls")) {
      term.nulls_first = tokens.accept("first");
      if (!term.nulls_first && !tokens.accept("last")) tokens.fail("FIRST or LAST");
    }
    return term;
  });
}

}  // namespace icekeel::edit
