#include "format/filter/parser.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "format/filter/comparison.h"

namespace icekeel::inline format {
namespace {

bool opens(const Token& token) {
  return token.is("(") || token.is("[") || token.is("{") || token.is("case");
}

bool closes(const Token& token) {
  return token.is(")") || token.is("]") || token.is("}") || token.is("end");
}

/// Splits a condition at AND, OR and NOT, and hands each remaining term to `read_term`.
class Connectives {
 public:
  /// Parses the term in the tokens from `first` up to `last`.
  using TermReader = std::function<Predicate(std::size_t first, std::size_t last, bool is_negated)>;

  Connectives(SqlTokens& tokens, TermReader read_term) : tokens_(tokens), read_term_(std::move(read_term)) {}

  Predicate read_all() {
    Predicate predicate = read_or(/*is_negated=*/false, 0);
    tokens_.expect_end();
    return predicate;
  }

 private:
  Predicate read_or(bool is_negated, int depth) {
    std::vector<Predicate> terms;
    do {
      terms.push_back(read_and(is_negated, depth));
    } while (tokens_.accept("or"));
    return is_negated ? all_of(std::move(terms)) : any_of(std::move(terms));
  }

  Predicate read_and(bool is_negated, int depth) {
    std::vector<Predicate> terms;
    do {
      terms.push_back(read_not(is_negated, depth));
    } while (tokens_.accept("and"));
    return is_negated ? any_of(std::move(terms)) : all_of(std::move(terms));
  }

  Predicate read_not(bool is_negated, int depth) {
    SqlTokens::check_depth(depth);
    while (tokens_.accept("not")) is_negated = !is_negated;
    const std::size_t first = tokens_.position();
    const bool is_group = skip_term();
    const std::size_t last = tokens_.position();
    if (first == last) tokens_.fail("a condition");
    tokens_.seek(first);
    if (!is_group) {
      Predicate term = read_term_(first, last, is_negated);
      tokens_.seek(last);
      return term;
    }
    tokens_.expect("(");
    Predicate group = read_or(is_negated, depth + 1);
    tokens_.expect(")");
    return group;
  }

  /// Moves to the AND, OR or bracket that ends a term. True if the whole term is a condition in brackets.
  bool skip_term() {
    const Token& second = tokens_.peek(1);
    bool is_group =
        tokens_.peek().is("(") && !second.is("select") && !second.is("with") && !second.is("from");
    int depth = 0;
    int open_betweens = 0;
    for (bool is_first = true; !tokens_.at_end(); tokens_.take(), is_first = false) {
      const Token& token = tokens_.peek();
      if (token.is(";")) tokens_.fail("one condition");
      if (depth == 0) {
        if (closes(token) || token.is("or") || (token.is("and") && open_betweens-- == 0)) break;
        if (token.is(",")) tokens_.fail("AND or OR");
        open_betweens += token.is("between") ? 1 : 0;
        is_group = is_group && is_first;
      }
      depth += opens(token) ? 1 : closes(token) ? -1 : 0;
    }
    if (depth > 0) tokens_.fail("a closing bracket");
    return is_group;
  }

  SqlTokens& tokens_;
  TermReader read_term_;
};

bool has_zone_suffix(std::string_view text) {
  constexpr std::size_t date_length = 10;
  return text.find_first_of("+-Zz", date_length) != std::string_view::npos;
}

/// DuckDB drops the zone of some timestamps, compares with 1e3 as doubles, and reads X'00' as a string.
bool means_the_same_to_duckdb(const Literal& literal, const Type& type) {
  if (literal.kind == LiteralKind::hex) return false;
  if (literal.kind == LiteralKind::number) {
    constexpr std::size_t max_exact_digits = 15;
    const bool is_whole = literal.text.find_first_of(".eE") == std::string::npos;
    const bool is_short = literal.text.size() <= max_exact_digits;
    if (type.kind == TypeKind::float32) return false;
    return type.kind == TypeKind::float64 ? is_short
                                          : is_whole || (is_short && !lowercase(literal.text).contains('e'));
  }
  if (type.kind == TypeKind::time) return literal.text.find_first_of("+-Zz") == std::string::npos;
  if (type.kind != TypeKind::date && !type.is_timestamp()) return true;
  // DuckDB holds timestamps with a zone, and typed constants, in microseconds.
  if (type.kind == TypeKind::timestamp_ns || type.kind == TypeKind::timestamptz_ns) return false;
  return !has_zone_suffix(literal.text) || (type.has_zone() && literal.kind == LiteralKind::string);
}

std::optional<Column> column_in_scope(std::vector<std::string> path, const Schema& schema,
                                      const QueryScope& scope) {
  if (path.size() > 1 && lowercase(path.front()) == lowercase(scope.alias)) {
    path.erase(path.begin());
  } else if (path.size() > 1 && !scope.is_alone) {
    return std::nullopt;
  }
  // DuckDB ignores case, so we cannot tell which of two columns that differ only in case it will use.
  const auto is_alike = [&](const Column& column) {
    return std::ranges::equal(column.path, path, {}, lowercase, lowercase);
  };
  std::vector<Column> columns = all_columns(schema);
  if (std::ranges::count_if(columns, is_alike) != 1) return std::nullopt;
  return *std::ranges::find_if(columns, is_alike);
}

}  // namespace

Predicate parse_filter(std::string_view text, const Schema& schema) {
  SqlTokens tokens(text);
  const auto read_term = [&](std::size_t first, std::size_t last, bool is_negated) -> Predicate {
    if (last == first + 1 && (tokens.peek().is("true") || tokens.peek().is("false")))
      return {.test = tokens.peek().is("true") != is_negated ? Test::always : Test::never};
    if (const auto comparison = take_comparison(tokens); comparison && tokens.position() == last) {
      if (auto test = bind_comparison(*comparison, resolve_column(schema, comparison->path), is_negated))
        return *std::move(test);
    }
    const std::string sql = tokens.source_between(first, last);
    return {.test = Test::opaque,
            .sql = sql,
            .sql_columns = columns_named_in(sql, schema),
            .sql_must_be = !is_negated};
  };
  return Connectives(tokens, read_term).read_all();
}

Predicate implied_filter(std::string_view where, const Schema& schema, const QueryScope& scope) {
  SqlTokens tokens(where);
  const auto read_term = [&](std::size_t, std::size_t last, bool is_negated) -> Predicate {
    const auto comparison = take_comparison(tokens);
    if (!comparison || tokens.position() != last) return {};
    const auto column = column_in_scope(comparison->path, schema, scope);
    const auto is_safe = [&](const Literal& literal) {
      return means_the_same_to_duckdb(literal, column->field->type);
    };
    if (!column || !std::ranges::all_of(comparison->literals, is_safe)) return {};
    try {
      Predicate test = bind_comparison(*comparison, *column, is_negated).value_or(Predicate{});
      // An outer join produces nulls for exactly the rows that pruning would leave out.
      return test.test == Test::is_null && !scope.is_alone ? Predicate{} : test;
    } catch (const Error&) {
      return {};
    }
  };
  try {
    return Connectives(tokens, read_term).read_all();
  } catch (const Error&) {
    return {};  // DuckDB will report what is wrong with the term, if anything is.
  }
}

std::vector<Field> columns_named_in(std::string_view sql, const Schema& schema) {
  std::set<std::string> names;
  const SqlTokens tokens(sql);
  for (const Token& token : tokens.all()) {
    if (token.is_name()) names.insert(lowercase(token.text));
  }
  std::vector<Field> columns;
  for (const Field& field : schema.fields) {
    if (names.contains(lowercase(field.name))) columns.push_back(field);
  }
  return columns;
}

}  // namespace icekeel::inline format
