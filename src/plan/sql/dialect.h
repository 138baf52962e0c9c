#pragma once

// Names and values from a table stay text in SQL: everything that goes into a statement passes through here.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace icekeel::plan {

enum class Dialect : std::uint8_t { spark, athena, trino };

std::optional<Dialect> parse_dialect(std::string_view name);

std::string sql_string(Dialect dialect, std::string_view text);
/// The name of a column, or of anything else but an Athena table.
std::string sql_name(Dialect dialect, std::string_view name);
std::string sql_column(Dialect dialect, std::span<const std::string> path);
/// Athena takes no catalog in its maintenance statements.
std::string sql_table(Dialect dialect, const std::optional<std::string>& catalog, const catalog::TableId& id);
/// `text` as a comment of one line.
std::string sql_comment(std::string_view text);

/// A value that is not null. Nothing if the engine has no way to write it.
std::optional<std::string> sql_literal(Dialect dialect, const Type& type, const Value& value);

/// A call of one of Iceberg's Spark procedures, with `arguments` after the table.
std::string spark_call(const std::optional<std::string>& catalog, const catalog::TableId& id,
                       std::string_view procedure, const std::vector<std::string>& arguments);

}  // namespace icekeel::plan
