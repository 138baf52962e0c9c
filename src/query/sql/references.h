#pragma once

// Where a query names tables. DuckDB knows neither our catalog nor Iceberg's time travel, so those names are
// found by their tokens, and replaced before it sees them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::query {

struct TimeTravel {
  enum class Kind : std::uint8_t { version, timestamp };
  Kind kind = Kind::version;
  /// A branch, tag or snapshot id; or an SQL expression for an instant.
  std::string value;
};

struct TableReference {
  /// Such as {"db", "t$files"}.
  std::vector<std::string> path;
  /// It is a string in single quotes: the path of a table.
  bool is_location = false;
  std::optional<TimeTravel> travel;
  /// Empty if the query gives none.
  std::string alias;

  /// The WHERE clause above it. Empty unless leaving out the rows that fail it cannot change the result.
  std::string where;
  /// Its FROM names nothing else.
  bool is_alone = true;
  /// Those of a join's USING, whose bare names may stand for another table's values.
  std::vector<std::string> shared_columns;

  /// Its tokens, the time travel included.
  std::size_t first_token = 0;
  std::size_t end_token = 0;
  /// It follows DESCRIBE or SUMMARIZE, which take a name or a query but no table function.
  bool needs_from = false;
};

/// In the order of the text. A name that a WITH defines is none. Throws a usage error for text that DuckDB
/// might split into other tokens than we do, and for nesting past the limit.
std::vector<TableReference> find_references(std::string_view query);

/// What the query calls it if it gives no alias: its last name.
std::string implicit_alias(const TableReference& reference);

/// `query` with each of its references replaced by the table expression at the same index.
/// Comments are blanked, and Spark's backticks become double quotes.
std::string replace_references(std::string_view query, std::span<const TableReference> references,
                               std::span<const std::string> replacements);

}  // namespace icekeel::query
