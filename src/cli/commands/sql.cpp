#include <iostream>

#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/row_output.h"
#include "query/query.h"
#include "rows/values.h"

namespace icekeel::cli {
namespace {

struct SqlFlags {
  std::string query;
  std::optional<std::int64_t> limit;
  OutputFlags output;
};

std::string read_standard_input() {
  constexpr std::int64_t max_bytes = mib;
  std::string text(max_bytes + 1, '\0');
  text.resize(std::cin.read(text.data(), std::ssize(text)).gcount());
  if (std::ssize(text) > max_bytes || text.contains('\0'))
    throw Error(ErrorKind::usage, "standard input is not a query of at most 1 MiB",
                "Check what is piped in.");
  return text;
}

/// DuckDB gives a plan as a drawing in one cell, which a grid would spell with escapes.
bool print_query_plan(query::Query& query, const SqlFlags& options, Session& session) {
  const bool is_plan = query.columns().size() == 2 && query.columns()[1].name == "explain_value" &&
                       query.columns()[1].type.kind == TypeKind::string;
  if (!is_plan || session.wants_json() || !options.output.out.empty() || !options.output.format.empty())
    return false;
  while (const auto batch = query.next()) {
    for (std::int64_t row = 0; row < batch->rows; ++row) {
      const std::string drawing = to_string(query.columns()[1].type, rows::value_at(*batch->columns[1], row));
      for (const std::string& line : split(trim(drawing), '\n'))
        session.streams().print(printable(line) + "\n");
    }
  }
  return true;
}

void run_sql(const SqlFlags& options, Session& session) {
  options.output.chosen_format(session);
  const Resources& resources = session.engine().resources();
  // The rest of the memory is for the scans that feed DuckDB.
  query::Query query(options.query == "-" ? read_standard_input() : options.query, session.access(),
                     session.engine().resources(),
                     {resources.workers.threads(), resources.memory_bytes / 4 * 3, /*may_spill=*/true});
  if (print_query_plan(query, options, session)) return;
  const RowOutput output = open_row_output(session, options.output, query.columns(), Json::object());
  const auto limit = options.limit ? options.limit : options.output.default_limit(session);
  bool is_cut = false;
  for (std::int64_t room = limit.value_or(std::numeric_limits<std::int64_t>::max()); !is_cut;) {
    std::optional<rows::Batch> batch = query.next();
    if (!batch) break;
    is_cut = batch->rows > room;
    if (is_cut) batch = rows::slice(*batch, 0, room);
    room -= batch->rows;
    if (batch->rows > 0) output.sink.consume(*batch, output.sink.prepare ? output.sink.prepare(*batch) : "");
  }
  output.finish(Json::object());
  if (is_cut && !options.limit)
    session.streams().hint(fmt::format("These are the first {} rows. --limit N shows more.", *limit));
}

Runner declare_sql(Flags& flags) {
  auto options = std::make_shared<SqlFlags>();
  flags.argument("QUERY", options->query, /*required=*/true,
                 "One SELECT, in DuckDB's SQL; or - to read it from standard input");
  flags.count("--limit", 0, options->limit,
              "Stop after this many rows. Default: 100 for a table on a terminal, else all");
  options->output.declare(flags);
  return [options](Session& session) { run_sql(*options, session); };
}

}  // namespace

Command sql_command() {
  return {"sql", "Query tables and their metadata with SQL",
          "  icekeel sql \"select country, count(*) from db.events group by all order by 2 desc\"\n"
          "  icekeel sql \"select * from db.events for version as of 'audit'\" --out audit.parquet\n"
          "  icekeel sql 'select partition, file_count, total_size from db.\"events$partitions\"'\n"
          "  icekeel sql \"select operation, count(*) from db.events.snapshots group by 1\"",
          declare_sql};
}

}  // namespace icekeel::cli
