#include <algorithm>
#include <memory>

#include "base/text.h"
#include "cli/run_change.h"
#include "engine/changes/cursors.h"
#include "table/select.h"
#include "terminal/rows_text.h"

namespace icekeel::cli {
namespace {

struct CursorFlags {
  std::string action;
  engine::CursorRequest request;
};

void list_cursors(const engine::CursorRequest& request, Session& session) {
  const table::Table table =
      table::load_table(table::select_table(session.access(), request.table), session.access());
  Json rows = Json::array();
  for (const table::Cursor& cursor : table::read_cursors(table.metadata)) {
    if (request.name.empty() || request.name == cursor.name)
      rows.push_back(engine::cursor_json(table.metadata, cursor, session.now_ms()));
  }
  if (session.wants_json())
    return session.finish_json(
        {{"catalog", or_null(table.name.catalog)}, {"table", table.name.text}, {"cursors", rows}});
  terminal::Page page(session.streams().screen());
  terminal::RowsText text(page, /*vertical=*/false);
  for (const Json& row : rows) text.add(row);
  text.finish();
  session.streams().print(page.take());
}

void run_cursor(const CursorFlags& flags, Session& session) {
  const std::vector<std::string> actions = {"list", "set", "drop"};
  if (!std::ranges::contains(actions, flags.action)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `cursor` does", flags.action),
                suggest_one_of(flags.action, actions));
  }
  if (flags.action != "set" && !flags.request.to.empty())
    throw Error(ErrorKind::usage, fmt::format("`cursor {}` takes no --to", flags.action), "Leave it out.");
  if (flags.action == "list") return list_cursors(flags.request, session);
  if (flags.request.name.empty())
    throw Error(ErrorKind::usage, "NAME is required", "See `icekeel cursor list`.");
  const auto change = flags.action == "set" ? engine::set_cursor : engine::drop_cursor;
  report_change(session, change(session.engine(), flags.request, approver_of(session)));
}

Runner declare_cursor(Flags& flags) {
  auto own = std::make_shared<CursorFlags>();
  flags.argument("ACTION", own->action, /*required=*/true, "list, set or drop");
  flags.argument("TABLE", own->request.table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("NAME", own->request.name, /*required=*/false, "The cursor");
  flags.text("--to", "REF", own->request.to,
             "With set: the last snapshot that the reader has read. Default: the head");
  return [own](Session& session) { run_cursor(*own, session); };
}

}  // namespace

Command cursor_command() {
  return {"cursor", "List or move the positions of a table's readers, which expiry respects",
          "  icekeel cursor list db.orders\n"
          "  icekeel cursor set db.orders spark-stream --to 3055729675574597004\n"
          "  icekeel cursor drop db.orders spark-stream",
          declare_cursor};
}

}  // namespace icekeel::cli
