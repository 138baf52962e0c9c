#pragma once

// Parsers for the parts of CREATE TABLE, in Spark SQL's syntax. Every failure is a usage error.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/sql_tokens.h"
#include "format/values/transform.h"

namespace icekeel::edit {

/// The names that lead to a column.
using ColumnPath = std::vector<std::string>;

/// Parses "bigint", "decimal(9, 2)", "map<string, array<int>>", "struct<a: int not null>", or Iceberg's own
/// type names. As in Spark, "timestamp" has a zone and "timestamp_ntz" has none. Nested fields have no ids
/// yet.
Type parse_type(std::string_view text);

/// "id bigint not null comment 'x', n int default 3". The fields have no ids yet.
std::vector<Field> parse_columns(std::string_view text);

/// "id, address.city".
std::vector<ColumnPath> parse_column_paths(std::string_view text);

/// A partition field as parsed, before it is bound to a schema.
struct PartitionTerm {
  Transform transform;
  ColumnPath column;
  /// Empty for the default name.
  std::string name;
};
/// "days(ts), bucket(32, id) as shard, truncate(4, s), country".
std::vector<PartitionTerm> parse_partition_terms(std::string_view text);

/// A sort field as parsed, before it is bound to a schema.
struct SortTerm {
  Transform transform;
  ColumnPath column;
  bool descending = false;
  bool nulls_first = true;
};
/// Parses "ts desc nulls first, bucket(4, id)". By default, nulls sort as the lowest values.
std::vector<SortTerm> parse_sort_terms(std::string_view text);

// For larger grammars.
Type take_type(SqlTokens& tokens);
/// What follows a column's name: its type, then NOT NULL, COMMENT and DEFAULT in any order.
Field take_column_rest(SqlTokens& tokens, std::string name);
/// A literal of `type`, as the JSON text that a schema keeps. Nothing for NULL.
std::optional<std::string> take_default(SqlTokens& tokens, const Type& type);

}  // namespace icekeel::edit
