#pragma once

// Finds the table references in a query. DuckDB knows neither our catalog nor Iceberg's time travel, so the
// references are found by their tokens, and replaced before DuckDB sees the query.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::query {

/// A `VERSION AS OF` or `TIMESTAMP AS OF` clause.
struct TimeTravel {
  /// Which of the two clauses it is.
  enum class Kind : std::uint8_t { version, timestamp };
  Kind kind = Kind::version;
  /// A branch, tag or snapshot id; or an SQL expression for an instant.
  std::string value;
};

/// One place where a query names a table.
struct TableReference {
  /// Such as {"db", "t$files"}.
  std::vector<std::string> path;
  /// The reference is a string in single quotes, which gives the table's path.
  bool is_location = false;
  std::optional<TimeTravel> travel;
  /// Empty if the query gives none.
  std::string alias;

  /// The WHERE clause that applies to the table. Empty unless pruning the rows that fail it cannot change the
  /// result.
  std::string where;
  /// The FROM clause names nothing else.
  bool is_alone = true;
  /// The columns of a join's USING clause, whose unqualified names may refer to another table's values.
  std::vector<std::string> shared_columns;

  /// The reference's tokens, including the time travel clause.
  std::size_t first_token = 0;
  std::size_t end_token = 0;
  /// The reference follows DESCRIBE or SUMMARIZE, which accept a name or a query but not a table function.
  bool needs_from = false;
};

/// Returns the references in text order, excluding names that a WITH defines. Throws a usage error for text
/// that DuckDB might tokenize differently, and for nesting past the limit.
std::vector<TableReference> find_references(std::string_view query);

/// Returns the name by which a query without an alias refers to the table: the last part of its path.
std::string implicit_alias(const TableReference& reference);

/// `query` with each of its references replaced by the table expression at the same index.
/// Comments are blanked, and Spark's backticks become double quotes.
std::string replace_references(std::string_view query, std::span<const TableReference> references,
                               std::span<const std::string> replacements);

}  // namespace icekeel::query
