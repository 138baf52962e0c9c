#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "format/history.h"
#include "table/select.h"
#include "table/views/view.h"
#include "terminal/rows_text.h"

namespace icekeel::cli {
namespace {

struct InspectFlags {
  std::string table;
  std::string view;
  std::string at;
  std::vector<std::string> columns;
  std::optional<std::int64_t> limit;
  bool vertical = false;
};

/// Thrown to stop a view once `--limit` rows are printed. It is not an `Error`, so no error handler catches
/// it.
struct EnoughRows {};

void produce(const table::View& view, const table::ViewRequest& request, std::optional<std::int64_t> limit,
             const table::RowSink& sink) {
  if (limit == 0) return;
  std::int64_t rows = 0;
  try {
    view.produce(request, [&](const Json& row) {
      sink(row);
      if (++rows == limit) throw EnoughRows{};  // NOLINT(bugprone-std-exception-baseclass)
    });
  } catch (const EnoughRows&) {
    return;
  }
}

void print_view_json(const InspectFlags& flags, const table::View& view, const table::ViewRequest& request,
                     Session& session) {
  const table::Table& table = request.table;
  session.begin_json_list(
      {{"catalog", or_null(table.name.catalog)},
       {"table", table.name.text},
       {"format_version", table.metadata.format_version},
       {"location", table.metadata.location},
       {"snapshot_id", request.snapshot != nullptr ? request.id_json(request.snapshot->id) : Json()},
       {"view", view.name}},
      "rows");
  produce(view, request, flags.limit, [&](const Json& row) {
    flags.columns.empty() ? session.add_json_item(row)
                          : session.add_json_item(terminal::pick_columns(row, flags.columns));
  });
}

void print_view(const InspectFlags& flags, const table::View& view, const table::ViewRequest& request,
                Session& session) {
  const bool is_abridged = flags.columns.empty() && !flags.vertical && !view.main_columns.empty();
  const std::vector<std::string>& columns = is_abridged ? view.main_columns : flags.columns;
  terminal::Page page(session.streams().screen());
  terminal::RowsText rows(page, flags.vertical);
  produce(view, request, flags.limit, [&](const Json& row) {
    columns.empty() ? rows.add(row) : rows.add(terminal::pick_columns(row, columns));
    session.streams().print(page.take());
  });
  rows.finish();
  session.streams().print(page.take());
  if (is_abridged)
    session.streams().hint("These are the main columns; --vertical or --json shows all of them.");
}

void run_inspect(const InspectFlags& flags, Session& session) {
  const table::View& view = table::find_view(flags.view);
  const table::TableSource source = table::select_table(session.access(), flags.table);
  try {
    const table::Table table = table::load_table(source, session.access());
    const table::ViewRequest request{
        table, resolve_ref(table.metadata, flags.at), !flags.at.empty() && flags.at != main_branch,
        session.engine().resources().workers, session.engine().resources().events};
    (session.wants_json() ? print_view_json : print_view)(flags, view, request, session);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    session.report({source.name, error});
  }
  if (session.wants_json()) session.finish_json(Json::object());
}

Runner declare_inspect(Flags& flags) {
  auto inspect = std::make_shared<InspectFlags>();
  std::vector<std::string> views;
  for (const table::View& view : table::all_views())
    views.push_back(fmt::format("{}: {}", view.name, view.summary));
  flags.argument("TABLE", inspect->table, /*required=*/true,
                 "db.table, or the path of a table's folder or metadata file");
  flags.argument("VIEW", inspect->view, /*required=*/true, join(views, "\n"));
  flags.text("--at", "REF", inspect->at, "Look at this snapshot id, branch, tag or instant instead of main");
  flags.list("--columns", "A,B", inspect->columns,
             "Show only these columns; name a nested one as readable_metrics.id.lower_bound");
  flags.count("--limit", 0, inspect->limit, "Stop after this many rows");
  flags.toggle("--vertical", inspect->vertical, "Show every column, each on its own line");
  return [inspect](Session& session) { run_inspect(*inspect, session); };
}

}  // namespace

Command inspect_command() {
  return {"inspect", "Show a table's metadata, in the columns of Spark's metadata tables",
          "  icekeel inspect db.events partitions\n"
          "  icekeel inspect db.events files --at audit --limit 1 --vertical\n"
          "  icekeel inspect db.events files --columns file_path,readable_metrics.ts.upper_bound\n"
          "  icekeel inspect ./warehouse/db/events snapshots --json",
          declare_inspect};
}

}  // namespace icekeel::cli
