// Iceberg's scan reports, whose filters are expressions in JSON or as Java prints them.

#include <map>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

std::string string_literal(std::string_view text) {
  return "'" + replace_all(text, "'", "''") + "'";
}

std::string json_literal(const Json& value) {
  return value.is_string()      ? string_literal(value.get<std::string>())
         : value.is_primitive() ? to_text(value)
                                : "?";
}

/// What is not understood becomes a parameter, which prunes nothing.
std::string expression_sql(const Json& expression) {
  static const std::map<std::string, std::string_view> operators = {
      {"eq", "="}, {"not-eq", "<>"}, {"lt", "<"}, {"lt-eq", "<="}, {"gt", ">"}, {"gt-eq", ">="}};
  if (expression.is_boolean()) return to_text(expression);
  const std::string type = text_or_empty(expression, "type");
  const auto part = [&](const char* key) { return expression_sql(member_or_null(expression, key)); };
  if (type == "and" || type == "or") return fmt::format("({} {} {})", part("left"), type, part("right"));
  if (type == "not") return fmt::format("NOT ({})", part("child"));
  const Json& term = member_or_null(expression, "term");
  const std::string name = term.is_string()                             ? term.get<std::string>()
                           : text_or_empty(term, "type") == "reference" ? text_or_empty(term, "term")
                                                                        : "";
  if (name.empty()) return "?";
  const std::string column = quote_path(name);
  if (const auto found = operators.find(type); found != operators.end())
    return fmt::format("{} {} {}", column, found->second, json_literal(member_or_null(expression, "value")));
  if (type == "is-null" || type == "not-null")
    return column + (type == "is-null" ? " IS NULL" : " IS NOT NULL");
  if (type == "starts-with")
    return fmt::format("starts_with({}, {})", column, json_literal(member_or_null(expression, "value")));
  std::vector<std::string> values;
  for (const Json& value : list_or_empty(expression, "values")) values.push_back(json_literal(value));
  return type == "in" && !values.empty() ? fmt::format("{} IN ({})", column, join(values, ", ")) : "?";
}

/// From `(ref(name="id") == "(2-digit-int)" and not_null(ref(name="ts")))`.
std::string printed_expression_sql(std::string_view printed) {
  constexpr std::string_view reference = "ref(name=";
  const std::string text = replace_all(
      replace_all(replace_all(printed, "notStartsWith \"\"", "<> \""), "startsWith \"\"", "^@ \""), "\"\"",
      "\"");
  const std::vector<std::string> parts = split(text, '"');
  std::string sql;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i % 2 == 0) {
      sql += replace_all(parts[i], reference, "(");
    } else {
      sql += parts[i - 1].ends_with(reference) ? quote_path(parts[i]) : string_literal(parts[i]);
    }
  }
  return sql;
}

std::optional<std::string_view> text_between(std::string_view text, std::string_view before,
                                             std::string_view after) {
  const std::size_t start = text.find(before);
  const std::size_t end = start == std::string_view::npos ? start : text.find(after, start + before.size());
  if (end == std::string_view::npos) return std::nullopt;
  return text.substr(start + before.size(), end - start - before.size());
}

std::string select_from(std::span<const std::string> columns, std::string_view table,
                        std::string_view where) {
  std::string sql = "SELECT 1";
  for (const std::string& column : columns) {
    if (!trim(column).empty()) sql += ", " + quote_path(trim(column));
  }
  return fmt::format("{} FROM {} WHERE {}", sql, quote_path(table), where);
}

}  // namespace

std::string scan_report_sql(const Json& report) {
  std::vector<std::string> columns;
  for (const Json& name : list_or_empty(report, "projected-field-names")) {
    if (name.is_string()) columns.push_back(name);
  }
  return select_from(columns, text_or_empty(report, "table-name"), expression_sql(report.at("filter")));
}

std::optional<std::string> scan_report_sql(std::string_view line) {
  const auto table = text_between(line, "ScanReport{tableName=", ", snapshotId=");
  const auto filter = text_between(line, ", filter=", ", schemaId=");
  if (!table || !filter) return std::nullopt;
  return select_from(split(text_between(line, "projectedFieldNames=[", "]").value_or(""), ','), *table,
                     printed_expression_sql(*filter));
}

}  // namespace icekeel::layout
