#pragma once

// Quotes and escapes names and values for SQL. Everything that goes into a statement passes through here, so
// a table's contents cannot inject SQL.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace icekeel::plan {

/// The engines for which a plan can be printed as SQL.
enum class Dialect : std::uint8_t { spark, athena, trino };

std::optional<Dialect> parse_dialect(std::string_view name);

std::string sql_string(Dialect dialect, std::string_view text);
/// Quotes an identifier. An Athena table name needs `sql_table` instead.
std::string sql_name(Dialect dialect, std::string_view name);
std::string sql_column(Dialect dialect, std::span<const std::string> path);
/// Athena takes no catalog in its maintenance statements.
std::string sql_table(Dialect dialect, const std::optional<std::string>& catalog, const catalog::TableId& id);
/// `text` as a comment of one line.
std::string sql_comment(std::string_view text);

/// The literal for a non-null value. Nothing if the dialect cannot express it.
std::optional<std::string> sql_literal(Dialect dialect, const Type& type, const Value& value);

/// A call of one of Iceberg's Spark procedures, with `arguments` after the table.
std::string spark_call(const std::optional<std::string>& catalog, const catalog::TableId& id,
                       std::string_view procedure, const std::vector<std::string>& arguments);

}  // namespace icekeel::plan
