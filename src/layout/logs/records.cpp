// The JSON records of Athena, Trino and Spark.

#include "base/calendar.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "format/sql_tokens.h"
#include "layout/logs/query_log.h"

namespace icekeel::layout {
namespace {

constexpr std::string_view failed_query = "the query failed or was cancelled";

/// An API gives a number, and its command line ISO 8601.
std::optional<std::int64_t> time_of(const Json& time, double unit_ms) {
  if (time.is_number()) return to_whole(time.get<double>() * unit_ms);
  return time.is_string() ? parse_instant(time.get<std::string>()).transform(&Instant::epoch_ms)
                          : std::nullopt;
}

void read_athena_execution(const Json& execution, const LogSink& sink) {
  const std::string state = text_at_path(execution, "/Status/State");
  if (state == "FAILED" || state == "CANCELLED") return sink.skip(failed_query);
  LoggedQuery query{.sql = text_or_empty(execution, "Query"),
                    .default_namespace = text_at_path(execution, "/QueryExecutionContext/Database"),
                    .time_ms = time_of(value_at_path(execution, "/Status/SubmissionDateTime"), second_ms)};
  for (const Json& parameter : list_or_empty(execution, "ExecutionParameters"))
    query.parameters.push_back(parameter.is_string() ? parameter.get<std::string>() : "?");
  sink.query(std::move(query));
}

/// The values in `EXECUTE name USING 1, 'a'`.
std::vector<std::string> using_values(std::string_view execute) try {
  SqlTokens tokens(execute);
  while (!tokens.at_end() && !tokens.accept("using")) tokens.take();
  std::vector<std::string> values;
  while (!tokens.at_end()) {
    const std::size_t first = tokens.position();
    for (int depth = 0; !tokens.at_end() && (depth > 0 || !tokens.peek().is(",")); tokens.take())
      depth += (tokens.peek().is("(") ? 1 : 0) - (tokens.peek().is(")") ? 1 : 0);
    values.push_back(tokens.source_between(first, tokens.position()));
    tokens.accept(",");
  }
  return values;
} catch (const Error&) {
  return {};
}

void read_trino_event(const Json& event, const LogSink& sink) {
  const std::string state = text_at_path(event, "/metadata/queryState");
  if (state == "FAILED") return sink.skip(failed_query);
  // A query also has an event when it is created.
  if (!state.empty() && state != "FINISHED") return;
  LoggedQuery query{.sql = text_at_path(event, "/metadata/query"),
                    .default_namespace = text_at_path(event, "/context/schema"),
                    .time_ms = time_of(member_or_null(event, "createTime"), second_ms)};
  if (std::string prepared = text_at_path(event, "/metadata/preparedQuery"); !prepared.empty())
    query.parameters = using_values(std::exchange(query.sql, std::move(prepared)));
  sink.query(std::move(query));
}

void add_spark_scans(const Json& node, std::vector<std::string>& scans) {
  if (auto sql = spark_scan_sql(text_or_empty(node, "simpleString"))) scans.push_back(*std::move(sql));
  for (const Json& child : list_or_empty(node, "children")) add_spark_scans(child, scans);
}

/// Each scan counts as a query, since one that cannot be parsed should not cost the others.
void read_spark_event(const Json& event, const LogSink& sink) {
  if (!text_or_empty(event, "Event").ends_with("SparkListenerSQLExecutionStart")) return;
  std::vector<std::string> scans;
  add_spark_scans(member_or_null(event, "sparkPlanInfo"), scans);
  if (scans.empty()) sink.skip("the plan scans no Iceberg table");
  for (std::string& sql : scans)
    sink.query({.sql = std::move(sql), .time_ms = time_of(member_or_null(event, "time"), 1)});
}

}  // namespace

void read_record(const Json& record, const LogSink& sink) {
  const auto has = [&](std::string_view path) { return !value_at_path(record, path).is_null(); };
  // Athena's API and Trino's Kafka listener wrap their records.
  for (const char* wrapper : {"QueryExecution", "eventPayload"}) {
    if (member_or_null(record, wrapper).is_object()) return read_record(record.at(wrapper), sink);
  }
  if (has("/QueryExecutions")) {
    for (const Json& execution : list_or_empty(record, "QueryExecutions"))
      read_athena_execution(execution, sink);
  } else if (has("/Query")) {
    read_athena_execution(record, sink);
  } else if (has("/metadata/query")) {
    read_trino_event(record, sink);
  } else if (has("/Event")) {
    read_spark_event(record, sink);
  } else if (has("/table-name") && has("/filter")) {
    sink.query({.sql = scan_report_sql(record), .is_masked = true});
  } else {
    sink.skip("a record is not a query of Athena, Trino or Spark, or a scan report");
  }
}

}  // namespace icekeel::layout
