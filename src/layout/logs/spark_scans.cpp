// Iceberg describes a scan to Spark in one of two ways:
//   BatchScan c.db.t[id#1L, ts#2] IcebergScan(table=c.db.t, ..., filters=id = 1, ts > 5, runtimeFilters=...
//   BatchScan c.db.t[id#1L, ts#2] c.db.t (branch=null) [filters=id = 1, ts > 5, groupedBy=...

#include "base/text.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

/// Spark lists 25 columns at most.
std::string selected_columns(std::string_view attributes) {
  if (attributes.contains("more field")) return "*";
  std::vector<std::string> names = {"1"};
  for (const std::string& attribute : split(attributes, ',')) {
    if (attribute.contains('#')) names.push_back(quote_path(trim(attribute.substr(0, attribute.rfind('#')))));
  }
  return join(names, ", ");
}

/// Joins the filters by AND, and quotes their columns, whose names may be keywords.
std::string spark_condition(std::string_view filters) {
  std::string sql;
  int depth = 0;
  bool expects_column = true;
  while (!filters.empty()) {
    const std::size_t end = filters.front() == '\'' ? filters.find('\'', 1) : filters.find_first_of(" ,()'");
    const std::size_t length = end == std::string_view::npos ? filters.size()
                               : filters.front() == '\''     ? end + 1
                                                             : std::max<std::size_t>(end, 1);
    const std::string_view token = filters.substr(0, length);
    filters.remove_prefix(length);
    depth += (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    const bool separates = token == "," && depth == 0;
    const bool is_word = token != " " && token != "(" && token != "NOT";
    const bool is_column = expects_column && is_word && filters.starts_with(' ');
    sql += separates ? " AND" : is_column ? quote_path(token) : std::string(token);
    expects_column = separates || token == "AND" || token == "OR" || (expects_column && !is_word);
  }
  return sql.empty() ? "true" : sql;
}

}  // namespace

std::optional<std::string> spark_scan_sql(std::string_view node) {
  constexpr std::string_view start = "BatchScan ";
  constexpr std::string_view filters_key = "filters=";
  const std::size_t open = node.find('[');
  const std::size_t close = node.find("] ", open);
  const std::size_t filters = node.find(filters_key, close);
  if (!node.starts_with(start) || filters == std::string_view::npos) return std::nullopt;
  std::string_view list = node.substr(filters + filters_key.size());
  list = list.substr(0, std::min(list.rfind(", runtimeFilters="), list.rfind(", groupedBy=")));
  return fmt::format("SELECT {} FROM {} WHERE {}", selected_columns(node.substr(open + 1, close - open - 1)),
                     quote_path(node.substr(start.size(), open - start.size())), spark_condition(list));
}

}  // namespace icekeel::layout
