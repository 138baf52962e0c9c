#include "rows/scan.h"

#include <memory>

#include "base/json/json.h"
#include "cli/command.h"
#include "cli/row_output.h"
#include "query/expressions.h"
#include "rows/picking.h"
#include "table/committed.h"
#include "table/select.h"

namespace icekeel::cli {
namespace {

struct ScanFlags {
  std::string table;
  std::string where;
  std::vector<std::string> columns;
  std::optional<std::int64_t> limit;
  std::string at;
  bool count = false;
  OutputFlags output;
};

Json counts_json(const rows::ScanCounts& counts) {
  return {{"manifests", counts.pruning.manifests},    {"manifests_read", counts.pruning.manifests_read},
          {"data_files", counts.pruning.data_files},  {"data_files_read", counts.data_files_read},
          {"row_groups", counts.files.groups.groups}, {"row_groups_read", counts.files.groups.read},
          {"rows_read", counts.files.rows_read},      {"rows_deleted", counts.files.rows_deleted}};
}

RowOutput open_count(Session& session, const Json& head) {
  const auto rows = std::make_shared<std::int64_t>(0);
  return {{.consume = [=](const rows::Batch& batch, const std::string&) { *rows += batch.rows; }},
          [] {},
          [=, &session](const Json& tail) {
            if (!session.wants_json()) return session.streams().print(fmt::format("{}\n", *rows));
            Json document = head;
            document.update(tail);
            document["count"] = *rows;
            session.finish_json(document);
          }};
}

void scan(const ScanFlags& flags, const table::Table& table, Session& session) {
  table::check_is_committed(table);  // Before any header is written.
  const table::TableVersion version = table::version_at(table.metadata, flags.at);
  rows::PickedColumns columns =
      with_context("--columns", [&] { return rows::pick_columns(*version.schema, flags.columns); });
  if (flags.count) columns = {};
  query::Expressions expressions;
  const Predicate filter = flags.where.empty() ? Predicate{} : with_context("--where", [&] {
    return expressions.parse_filter(flags.where, *version.schema);
  });
  const rows::Selection selection(*version.schema, columns.read, filter, expressions.evaluator());

  const auto id = version.snapshot != nullptr ? std::optional(version.snapshot->id) : std::nullopt;
  const Json head = {{"catalog", or_null(table.name.catalog)},
                     {"table", table.name.text},
                     {"snapshot_id", or_null(table.metadata.id_text(id))}};
  const RowOutput output =
      flags.count ? open_count(session, head) : open_row_output(session, flags.output, columns.shown, head);
  rows::BatchSink sink{.consume = [&](const rows::Batch& batch, std::string text) {
    output.sink.consume(columns.pick(batch), std::move(text));
  }};
  if (output.sink.prepare)
    sink.prepare = [&](const rows::Batch& batch) { return output.sink.prepare(columns.pick(batch)); };

  const auto limit = flags.limit || flags.count ? flags.limit : flags.output.default_limit(session);
  const rows::ScanCounts counts =
      rows::scan_table(table, version.snapshot, selection, limit, session.engine().resources(), sink);
  output.finish({{"scanned", counts_json(counts)}});
  session.engine().resources().events.trace(fmt::format("{}: {}", table.name.text, describe(counts)));
  if (!flags.limit && counts.rows == limit) {
    session.streams().hint(
        fmt::format("These are the first {} rows. --limit N shows more, and --count counts them.", *limit));
  }
}

void run_scan(const ScanFlags& flags, Session& session) {
  if (flags.count && !(flags.output.out.empty() && flags.output.format.empty())) {
    throw Error(ErrorKind::usage, "--count prints a number, so it takes no --format or --out",
                "Drop one or the other.");
  }
  flags.output.chosen_format(session);
  const table::TableSource source = table::select_table(session.access(), flags.table);
  try {
    scan(flags, table::load_table(source, session.access()), session);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    session.report({source.name, error});
    if (session.wants_json()) session.finish_json(Json::object());
  }
}

Runner declare_scan(Flags& flags) {
  auto scan = std::make_shared<ScanFlags>();
  flags.argument("TABLE", scan->table, /*required=*/true,
                 "db.table, or the path of a table's folder or metadata file");
  flags.text("--where", "CONDITION", scan->where, "Only rows for which this SQL condition is true");
  flags.list("--columns", "A,B", scan->columns,
             "Read only these columns: a nested one as address.city, all as *, and also _file, _pos, "
             "_spec_id, _row_id and _last_updated_sequence_number");
  flags.count("--limit", 0, scan->limit,
              "Stop after this many rows. Default: 100 for a table on a terminal, else all");
  flags.text("--at", "REF", scan->at, "Read this snapshot id, branch, tag or instant instead of main");
  flags.toggle("--count", scan->count, "Print only the number of rows");
  scan->output.declare(flags);
  return [scan](Session& session) { run_scan(*scan, session); };
}

}  // namespace

Command scan_command() {
  return {"scan", "Read a table's rows, with every delete applied",
          "  icekeel scan db.events --limit 10\n"
          "  icekeel scan db.events --where \"country = 'DE' AND ts >= '2026-01-31'\" --count --verbose\n"
          "  icekeel scan db.events --at 2026-01-31T12:00 --columns id,address.city --format csv\n"
          "  icekeel scan db.events --out events.parquet",
          declare_scan};
}

}  // namespace icekeel::cli
