#include "console/content/athena_topic.h"

#include <set>

#include "base/backoff.h"
#include "base/cancellation.h"
#include "base/json/access.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/glue/glue_client.h"
#include "console/content/row_topics.h"
#include "format/sql_tokens.h"

namespace icekeel::console {
namespace {

constexpr std::size_t max_query_bytes = 262'144;

struct Execution {
  SourcePtr source;
  std::string id;
  /// Such as "scanned 1.5 MiB in 2.1 s".
  std::string cost;
  /// The first row of a SELECT's result is its header.
  bool has_header = false;
};

std::string scanned_text(const Json& execution) {
  const Json& bytes = value_at_path(execution, "/Statistics/DataScannedInBytes");
  return bytes.is_number() ? "scanned " + show_value(bytes, Show::bytes).text() : "nothing scanned yet";
}

/// Athena gives two columns one name if the query does.
std::vector<std::string> result_names(const Json& result) {
  std::vector<std::string> names;
  for (const Json& column : list_or_empty(member_or_null(result, "ResultSetMetadata"), "ColumnInfo")) {
    std::string name = text_or_empty(column, "Name");
    while (std::ranges::contains(names, name)) name += "_";
    names.push_back(std::move(name));
  }
  return names;
}

Chunk result_page(const Execution& execution, const std::string& token) {
  const bool skips_header = execution.has_header && token.empty();
  Json request = {{"QueryExecutionId", execution.id}, {"MaxResults", page_items + (skips_header ? 1 : 0)}};
  if (!token.empty()) request["NextToken"] = token;
  const Json reply = execution.source->athena("GetQueryResults", request);
  const Json& result = member_or_null(reply, "ResultSet");
  const std::vector<std::string> names = result_names(result);
  std::vector<Json> records;
  for (const Json& row : list_or_empty(result, "Rows")) {
    Json& record = records.emplace_back(Json::object());
    for (std::size_t i = 0; i < names.size(); ++i)
      record[names[i]] = value_at_path(row, fmt::format("/Data/{}/VarCharValue", i));
  }
  if (skips_header && !records.empty()) records.erase(records.begin());
  Chunk chunk = chunk_of(shape_of_rows(names), std::move(records));
  chunk.remark = execution.cost;
  if (const std::string next = text_or_empty(reply, "NextToken"); !next.empty())
    chunk.next = [execution, next](const FetchContext&) { return result_page(execution, next); };
  return chunk;
}

/// The pane no longer waits for a reply, so the outcome goes to the status line.
void stop_query(const Source& source, const std::string& id) {
  try {
    source.athena("StopQueryExecution", {{"QueryExecutionId", id}});
    source.engine.access().events.warn(fmt::format("Athena was told to stop query {}", id));
  } catch (const Error& error) {
    source.engine.access().events.warn(fmt::format("Query {} may still be running: {}", id, error.what()));
  }
}

/// Polls the query until it ends, and returns its last state. RUNNING may go back to QUEUED.
Json await_query(const Source& source, const std::string& id, const FetchContext& context) {
  constexpr Backoff backoff{.first_ms = 100, .max_ms = second_ms};
  for (std::int64_t waits = 0;; ++waits) {
    context.check();
    Json execution =
        member_or_null(source.athena("GetQueryExecution", {{"QueryExecutionId", id}}), "QueryExecution");
    const std::string state = text_at_path(execution, "/Status/State");
    if (state == "SUCCEEDED" || state == "FAILED" || state == "CANCELLED") return execution;
    context.tell(fmt::format("{} · {}", state, scanned_text(execution)));
    wait_unless_stopped(context.stop, backoff.delay_ms(waits));
  }
}

Chunk run_on_athena(const SourcePtr& source, const Json& request, const FetchContext& context) {
  std::atomic<int>& running = running_athena_queries();
  ++running;
  const std::shared_ptr<void> counted(nullptr, [&](void*) { --running; });
  context.check();
  std::string id;
  try {
    id = text_or_empty(source->athena("StartQueryExecution", request), "QueryExecutionId");
  } catch (Error& error) {
    if (error.kind() == ErrorKind::io)
      error.set_next_step(
          "The query may have started anyway: check the workgroup's history before you run it again.");
    throw;
  }
  Json execution;
  try {
    execution = await_query(*source, id, context);
  } catch (const Error&) {
    stop_query(*source, id);  // Otherwise it would run on, and be paid for, with nobody watching.
    throw;
  }
  if (const std::string state = text_at_path(execution, "/Status/State"); state != "SUCCEEDED") {
    const std::string reason = text_at_path(execution, "/Status/StateChangeReason");
    throw Error(ErrorKind::invalid, fmt::format("{}{}{}", state, reason.empty() ? "" : ": ", reason),
                fmt::format("Athena's query {}; {}.", id, scanned_text(execution)));
  }
  const Json& took_ms = value_at_path(execution, "/Statistics/TotalExecutionTimeInMillis");
  const std::string took =
      took_ms.is_number() ? fmt::format(" in {:.1f} s", took_ms.get<double>() / second_ms) : "";
  return result_page(
      {source, id, scanned_text(execution) + took, text_or_empty(execution, "StatementType") == "DML"}, "");
}

}  // namespace

void check_only_reads(std::string_view query) {
  const auto refuse = [](const std::string& cause) {
    throw Error(ErrorKind::usage, cause,
                "The console only reads: start with SELECT, WITH, SHOW or DESCRIBE.");
  };
  if (query.size() > max_query_bytes) refuse("Athena takes no query over 256 KiB");
  SqlTokens tokens(query);
  // Athena ends a comment at the first */, and our tokens at the one that matches.
  for (std::size_t from = 0; const Token& token : tokens.all()) {
    const std::string_view gap = query.substr(from, std::max(token.begin, from) - from);
    if (gap.find("/*") != gap.rfind("/*"))
      refuse("Athena is sent no comment inside or beside another; use --");
    from = std::min(token.end, query.size());
  }
  while (tokens.accept("(")) {
  }
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return tokens.peek().is(word); });
  };
  if (tokens.accept("explain")) {
    tokens.accept("analyze");
    const bool has_options = tokens.peek(1).is("type") || tokens.peek(1).is("format");
    while (has_options && !tokens.at_end() && !tokens.accept(")")) tokens.take();
  }
  if (!is_one_of({"select", "with", "values", "show", "describe", "desc"})) refuse("this is not a query");
  for (bool follows_part = false; !tokens.at_end(); tokens.take()) {
    if (follows_part && is_one_of({"insert", "update", "delete", "merge"}))
      refuse("this would change a table");
    if (tokens.accept(";")) return tokens.at_end() ? void() : refuse("this is more than one statement");
    follows_part = tokens.peek().is(")");
  }
}

Topic athena_topic(const SourcePtr& source, const AthenaSettings& settings, const std::string& query) {
  Json request = {
      {"QueryString", query}, {"ClientRequestToken", random_uuid()}, {"WorkGroup", settings.workgroup}};
  if (!settings.output_location.empty())
    request["ResultConfiguration"] = {{"OutputLocation", settings.output_location}};
  return {"Result",
          [=](const FetchContext& context) {
            check_only_reads(query);
            return run_on_athena(source, request, context);
          },
          "row"};
}

}  // namespace icekeel::console
