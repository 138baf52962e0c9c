#include "query/sql/references.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "format/sql_tokens.h"

namespace icekeel::query {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr Words query_starts = {"select",   "from",      "with",  "values",
                                "describe", "summarize", "pivot", "unpivot"};
constexpr Words query_ends = {"union", "intersect", "except", ";"};
constexpr Words clauses = {"select",  "where", "group", "having", "window",
                           "qualify", "order", "limit", "offset", "fetch"};
constexpr Words join_words = {"join", "inner", "left", "right", "full", "cross", "on", "using"};
/// With these, which rows come out depends on rows that the WHERE would drop, or its names change meaning.
constexpr Words unsafe_words = {"asof",    "positional",  "semi",  "anti",
                                "natural", "tablesample", "pivot", "unpivot"};

std::string in_quotes(std::string_view text, char quote) {
  return quote + replace_all(text, std::string(1, quote), std::string(2, quote)) + quote;
}

class Finder {
 public:
  explicit Finder(std::string_view query) : tokens_(query), all_(tokens_.all()), closers_(all_.size()) {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < all_.size(); ++at) {
      check_token(at);
      closers_[at] = at;
      if (is(at, {"(", "[", "{"})) {
        open.push_back(at);
        SqlTokens::check_depth(static_cast<int>(open.size()));
      } else if (is(at, {")", "]", "}"}) && !open.empty()) {
        closers_[open.back()] = at;
        open.pop_back();
      }
    }
    for (std::size_t at = 0; at < all_.size(); ++at) note_definition(at);
  }

  std::vector<TableReference> find() {
    search(0, all_.size() - 1, /*has_clauses=*/true);
    std::ranges::sort(found_, {}, &TableReference::first_token);
    return std::move(found_);
  }

 private:
  const Token& token(std::size_t at) const { return all_[std::min(at, all_.size() - 1)]; }
  /// After a dot or an AS, a keyword is only a name.
  bool is(std::size_t at, Words words) const {
    if (token(at).kind == TokenKind::word && at > 0 && (token(at - 1).is(".") || token(at - 1).is("as")))
      return false;
    return std::ranges::any_of(words, [&](std::string_view word) { return token(at).is(word); });
  }
  /// The next token that is not inside this one's brackets.
  std::size_t next(std::size_t at) const { return closers_[std::min(at, all_.size() - 1)] + 1; }
  std::size_t find_next(std::size_t at, std::size_t end, const auto& is_wanted) const {
    while (at < end && !is_wanted(at)) at = next(at);
    return std::min(at, end);
  }
  bool is_sample(std::size_t at) const { return is(at, {"using"}) && is(at + 1, {"sample"}); }
  bool ends_clause(std::size_t at) const { return is(at, clauses) || is_sample(at); }

  void check_token(std::size_t at) const {
    const Token& now = token(at);
    const Token& after = token(at + 1);
    const bool is_dollar_quote = now.kind == TokenKind::word && now.text.starts_with('$');
    const bool hides_quote = now.is("e") && after.kind == TokenKind::string && after.begin == now.end &&
                             (after.text.ends_with('\\') || after.text.contains("\\'"));
    if (!is_dollar_quote && !hides_quote) return;
    throw Error(
        ErrorKind::usage,
        fmt::format("at character {}: parameters, $$ strings and \\' are not supported", now.begin + 1),
        "Write a string in single quotes, and double any quote inside it.");
  }

  /// NAME [(COLUMNS)] [USING KEY (COLUMNS)] AS [[NOT] MATERIALIZED] (
  void note_definition(std::size_t name) {
    if (name == 0 || !is(name - 1, {"with", "recursive", ","})) return;
    std::size_t at = is(name + 1, {"("}) ? next(name + 1) : name + 1;
    if (is(at, {"using"})) at = next(at + 2);
    const Token& body = token(at + 1);
    if (is(at, {"as"}) && (body.is("(") || body.is("materialized") || body.is("not")))
      defined_.insert(lowercase(token(name).text));
  }

  void search_inside(std::size_t at) {
    if (closers_[at] == at) return;
    const bool takes_from = at > 0 && is(at - 1, {"extract", "substring", "trim", "overlay"});
    search(at + 1, closers_[at], !takes_from);
  }

  void search(std::size_t at, std::size_t end, bool has_clauses) {
    if (is(at, {"describe", "summarize", "pivot", "unpivot"})) {
      if (auto reference = read_reference(at + 1); reference && reference->end_token <= end) {
        reference->needs_from = is(at, {"describe", "summarize"});
        at = reference->end_token;
        found_.push_back(*std::move(reference));
      }
    }
    while (at < end) {
      const bool is_comparison = at > 1 && is(at - 1, {"distinct"}) && is(at - 2, {"is", "not"});
      if (has_clauses && is(at, {"from"}) && !is_comparison) {
        at = search_from(at + 1, end);
      } else {
        search_inside(at);
        at = next(at);
      }
    }
  }

  /// What is known of a FROM clause so far.
  struct From {
    std::vector<TableReference> references;
    /// For each table, whether the WHERE clause may prune it.
    std::vector<bool> may_prune;
    std::vector<std::string> shared_columns;
    int items = 0;
    bool is_safe = true;
    bool is_next_nullable = false;
  };

  /// Returns where the clause ends.
  std::size_t search_from(std::size_t at, std::size_t end) {
    From from;
    for (at = read_item(at, end, from); at < end && !ends_clause(at) && !is(at, query_ends);) {
      if (is(at, {",", "join"})) {
        at = read_item(at + 1, end, from);
        continue;
      }
      note_join_word(at, from);
      search_inside(at);
      at = next(at);
    }
    const std::size_t query_end = find_next(at, end, [&](std::size_t i) { return is(i, query_ends); });
    const std::size_t where = find_next(at, query_end, [&](std::size_t i) { return is(i, {"where"}); });
    const std::size_t where_end =
        find_next(where + 1, query_end, [&](std::size_t i) { return ends_clause(i); });
    const bool is_sampled = find_next(at, query_end, [&](std::size_t i) { return is_sample(i); }) < query_end;
    for (std::size_t i = 0; i < from.references.size(); ++i) {
      TableReference& reference = found_.emplace_back(std::move(from.references[i]));
      reference.is_alone = from.items == 1;
      if (!from.is_safe || !from.may_prune[i] || is_sampled || where == query_end) continue;
      reference.where = tokens_.source_between(where + 1, where_end);
      reference.shared_columns = from.shared_columns;
    }
    return at;
  }

  void note_join_word(std::size_t at, From& from) const {
    from.is_safe = from.is_safe && !is(at, unsafe_words);
    if (is(at + 1, {"join", "outer"})) {
      from.is_next_nullable |= is(at, {"left", "full"});
      if (is(at, {"right", "full"})) from.may_prune.assign(from.may_prune.size(), false);
    }
    if (!is(at, {"using"})) return;
    for (std::size_t name = at + 2; name < next(at + 1); ++name) {
      if (token(name).is_name()) from.shared_columns.push_back(token(name).text);
    }
  }

  /// Reads the start of one thing in a FROM, and returns where to go on from.
  std::size_t read_item(std::size_t at, std::size_t end, From& from) {
    ++from.items;
    const bool is_nullable = std::exchange(from.is_next_nullable, false);
    std::string alias;
    if (token(at).is_name() && is(at + 1, {":"})) {  // DuckDB's own "alias: table".
      alias = token(at).text;
      at += 2;
    }
    if (at < end && is(at, {"("}) && closers_[at] != at && !is(at + 1, query_starts)) {
      // Joins in brackets; or, if a UNION follows, queries.
      search(search_from(at + 1, closers_[at]), closers_[at], /*has_clauses=*/true);
      return next(at);
    }
    auto reference = at < end ? read_reference(at) : std::nullopt;
    if (!reference || reference->end_token > end) return at;
    at = reference->end_token;
    const bool has_as = is(at, {"as"});
    const bool is_keyword =
        ends_clause(at) || is(at, query_ends) || is(at, join_words) || is(at, unsafe_words);
    if (has_as || (token(at).is_name() && !is_keyword)) {
      at += has_as ? 2 : 1;
      alias = token(at - 1).text;
    }
    reference->alias = alias;
    from.references.push_back(*std::move(reference));
    from.may_prune.push_back(!is_nullable && !is(at, {"("}));  // That would rename its columns.
    return at;
  }

  std::optional<TableReference> read_reference(std::size_t at) {
    TableReference reference{.is_location = token(at).kind == TokenKind::string, .first_token = at};
    if (!reference.is_location && (!token(at).is_name() || is(at, {"lateral"}) || is(at, query_starts)))
      return std::nullopt;
    reference.path = {token(at++).text};
    for (; !reference.is_location && is(at, {"."}) && token(at + 1).is_name(); at += 2)
      reference.path.push_back(token(at + 1).text);
    const bool is_defined = reference.path.size() == 1 && defined_.contains(lowercase(reference.path[0]));
    if (is(at, {"("}) || is_defined) return std::nullopt;
    tokens_.seek(at);
    reference.travel = take_travel();
    reference.end_token = tokens_.position();
    return reference;
  }

  std::optional<TimeTravel> take_travel() {
    const std::size_t at = tokens_.position() + (tokens_.peek().is("for") ? 1 : 0);
    const bool is_version = is(at, {"version", "system_version"});
    if (!(is_version || is(at, {"timestamp", "system_time"})) || !is(at + 1, {"as"}) ||
        !token(at + 2).is("of"))
      return std::nullopt;
    tokens_.seek(at + 3);
    if (is_version) {
      const std::string sign = tokens_.accept("-") ? "-" : "";
      const TokenKind kind = tokens_.peek().kind;
      if ((kind != TokenKind::number && kind != TokenKind::string) || tokens_.peek().text.empty())
        tokens_.fail("a snapshot id, or a branch or tag in single quotes");
      return TimeTravel{TimeTravel::Kind::version, sign + tokens_.take().text};
    }
    return TimeTravel{TimeTravel::Kind::timestamp, take_instant()};
  }

  std::string take_instant() {
    // The word of TIMESTAMP '...' would make DuckDB drop a zone.
    if (tokens_.peek().kind == TokenKind::word && tokens_.peek(1).kind == TokenKind::string) tokens_.take();
    const std::size_t at = tokens_.position();
    if (token(at).kind == TokenKind::string) return in_quotes(tokens_.take().text, '\'');
    if (token(at).kind == TokenKind::number) return "to_timestamp(" + tokens_.take().text + ")";
    if (!token(at).is("(") || closers_[at] == at)
      tokens_.fail("an instant in single quotes, or an expression in brackets");
    tokens_.seek(next(at));
    return tokens_.source_between(at, next(at));
  }

  SqlTokens tokens_;
  const std::vector<Token>& all_;
  /// For an opening bracket, where it closes; for any other token, itself.
  std::vector<std::size_t> closers_;
  std::set<std::string> defined_;
  std::vector<TableReference> found_;
};

}  // namespace

std::vector<TableReference> find_references(std::string_view query) {
  return Finder(query).find();
}

std::string replace_references(std::string_view query, std::span<const TableReference> references,
                               std::span<const std::string> replacements) {
  const SqlTokens all(query);
  const std::vector<Token>& tokens = all.all();
  std::string sql;
  for (std::size_t at = 0, next = 0; tokens[at].kind != TokenKind::end;) {
    for (std::size_t gap = at == 0 ? 0 : tokens[at - 1].end; gap < tokens[at].begin; ++gap)
      sql += query[gap] == '\n' ? '\n' : ' ';
    while (next < references.size() && references[next].first_token < at) ++next;
    if (next < references.size() && references[next].first_token == at) {
      const TableReference& reference = references[next];
      sql += (reference.needs_from ? " FROM " : " ") + replacements[next];
      sql += reference.alias.empty() ? " AS " + in_quotes(implicit_alias(reference), '"') + " " : " ";
      at = reference.end_token;
      continue;
    }
    const Token& token = tokens[at++];
    sql += token.kind == TokenKind::quoted_name ? in_quotes(token.text, '"')
                                                : query.substr(token.begin, token.end - token.begin);
  }
  return sql;
}

std::string implicit_alias(const TableReference& reference) {
  std::string_view name = reference.path.back();
  if (!reference.is_location) return std::string(name);
  while (name.ends_with('/')) name.remove_suffix(1);
  name.remove_prefix(name.rfind('/') + 1);
  return name.empty() ? "table" : std::string(name);
}

}  // namespace icekeel::query
