#include "plan/sql/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/calendar.h"
#include "base/text.h"

namespace icekeel::plan {
namespace {

/// Words that Spark or Athena may read as syntax or as a function of no arguments. Each has a space after it.
constexpr std::string_view keywords =
    " all alter and anti any array as authorization between both by call case cast check collate column "
    "constraint"
    " create cross current current_catalog current_database current_date current_path current_schema "
    "current_time"
    " current_timestamp current_user database date default delete distinct drop else end escape except "
    "exists false"
    " fetch filter for foreign from full function grant group grouping grouping__id having if import in "
    "index inner"
    " insert intersect interval into is join lateral leading left like limit local map minus natural not "
    "null offset"
    " on only or order outer overlaps partition primary range references right row rows select semi "
    "session_user set"
    " some table then time timestamp to trailing true union unique unknown update user using values view "
    "when where"
    " window with ";

bool is_word(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
  });
}

bool is_plain(std::string_view name) {
  return is_word(name) && std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
         !keywords.contains(" " + lowercase(name) + " ");
}

std::string quoted(std::string_view text, const std::string& quote) {
  return quote + replace_all(text, quote, quote + quote) + quote;
}

/// `text`, with `escape` in place of each control character and of invalid UTF-8.
std::string escape_controls(std::string_view text, std::string_view escape) {
  std::string escaped;
  while (!text.empty()) {
    const auto [value, length] = first_code_point(text);
    escaped += value && !is_control(*value)
                   ? std::string(text.substr(0, length))
                   : fmt::format("{}{:04X}", escape, static_cast<std::uint32_t>(value.value_or(0xfffd)));
    text.remove_prefix(length);
  }
  return escaped;
}

std::optional<std::string> temporal_literal(Dialect dialect, const Type& type, const Value& value) {
  const bool is_spark = dialect == Dialect::spark;
  std::string text = replace_all(to_string(type, value), "T", " ");
  if (text.starts_with('+') || text.starts_with('-')) return std::nullopt;  // A year beyond four digits.
  if (type.kind == TypeKind::date) return fmt::format("DATE '{}'", text);
  if (is_spark && (type.kind == TypeKind::time || type.ticks_per_second() != micros_per_second))
    return std::nullopt;
  if (type.kind == TypeKind::time) return fmt::format("TIME '{}'", text);
  // Spark's plain TIMESTAMP would be read in the session's zone.
  if (is_spark) return fmt::format("{} '{}'", type.has_zone() ? "TIMESTAMP" : "TIMESTAMP_NTZ", text);
  return fmt::format("TIMESTAMP '{}'", replace_all(text, "+00:00", " UTC"));
}

}  // namespace

std::optional<Dialect> parse_dialect(std::string_view name) {
  if (name == "spark") return Dialect::spark;
  if (name == "athena") return Dialect::athena;
  return name == "trino" ? std::optional(Dialect::trino) : std::nullopt;
}

std::string sql_string(Dialect dialect, std::string_view text) {
  if (dialect == Dialect::spark) {
    std::string escaped = escape_controls(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), "\\u");
    // Spark substitutes ${name} before it parses, even inside a string.
    return "'" + replace_all(escaped, "${", "\\u0024{") + "'";
  }
  if (printable(text) == text) return quoted(text, "'");
  return "U&" + quoted(escape_controls(replace_all(text, "\\", "\\\\"), "\\"), "'");
}

std::string sql_name(Dialect dialect, std::string_view name) {
  // No dialect can escape a control character in a name. Once spelled out, the name fails to resolve, which
  // is safe.
  if (dialect != Dialect::spark) return quoted(printable(name), "\"");
  return is_plain(name) ? std::string(name) : quoted(printable(name), "`");
}

std::string sql_column(Dialect dialect, std::span<const std::string> path) {
  std::vector<std::string> names;
  for (const std::string& name : path) names.push_back(sql_name(dialect, name));
  return join(names, ".");
}

std::string sql_table(Dialect dialect, const std::optional<std::string>& catalog,
                      const catalog::TableId& id) {
  const std::string ns = join(id.ns, ".");
  if (dialect == Dialect::athena) {
    // Athena refuses backticks around a database whose name does not need them.
    const std::string table = sql_name(Dialect::spark, id.name);
    return ns.empty() ? table : (is_word(ns) ? ns : sql_name(Dialect::spark, ns)) + "." + table;
  }
  std::vector<std::string> path;
  if (catalog) path.push_back(*catalog);
  if (dialect == Dialect::spark) path.append_range(id.ns);
  if (dialect == Dialect::trino && !ns.empty()) path.push_back(ns);
  path.push_back(id.name);
  return sql_column(dialect, path);
}

std::string sql_comment(std::string_view text) {
  // Some clients split a script at semicolons, or join a line that ends in a backslash, comments or not.
  const std::string line = replace_all(printable(text), ";", ",");
  return "-- " + line + (line.ends_with('\\') ? " " : "");
}

std::optional<std::string> sql_literal(Dialect dialect, const Type& type, const Value& value) {
  const bool is_spark = dialect == Dialect::spark;
  std::string text = to_string(type, value);
  switch (type.kind) {
    case TypeKind::boolean:
    case TypeKind::int32:
    case TypeKind::int64: return text;
    case TypeKind::float32:
    case TypeKind::float64:
      if (!std::isfinite(std::get<double>(value))) return std::nullopt;
      return fmt::format("CAST('{}' AS {})", text,
                         type.kind == TypeKind::float64 ? "DOUBLE"
                         : is_spark                     ? "FLOAT"
                                                        : "REAL");
    case TypeKind::decimal: return is_spark ? text + "BD" : fmt::format("DECIMAL '{}'", text);
    case TypeKind::string: return sql_string(dialect, text);
    // Spark compares a UUID as a string, which Iceberg then cannot use to prune files.
    case TypeKind::uuid: return is_spark ? std::nullopt : std::optional(fmt::format("UUID '{}'", text));
    case TypeKind::fixed:
    case TypeKind::binary: return fmt::format("X'{}'", text);
    case TypeKind::date:
    case TypeKind::time: return temporal_literal(dialect, type, value);
    default: return type.is_timestamp() ? temporal_literal(dialect, type, value) : std::nullopt;
  }
}

std::string spark_call(const std::optional<std::string>& catalog, const catalog::TableId& id,
                       std::string_view procedure, const std::vector<std::string>& arguments) {
  std::string call =
      fmt::format("CALL {}system.{}(table => {}", catalog ? sql_name(Dialect::spark, *catalog) + "." : "",
                  procedure, sql_string(Dialect::spark, sql_table(Dialect::spark, catalog, id)));
  for (const std::string& argument : arguments) call += ", " + argument;
  return call + ")";
}

}  // namespace icekeel::plan
