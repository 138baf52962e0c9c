#include "edit/load/bookmark.h"

#include <algorithm>

#include "base/text.h"
#include "cli/run_change.h"
#include "engine/changes/bookmarks.h"
#include "table/select.h"
#include "terminal/rows_text.h"

namespace icekeel::cli {
namespace {

struct BookmarkFlags {
  std::string action;
  std::string table;
  std::string name;
  std::vector<std::string> files;
  std::string branch{main_branch};
};

Json with_commit(Json row, const edit::JournalEntry& entry) {
  row["snapshot_id"] = entry.snapshot_id == 0 ? Json() : Json(std::to_string(entry.snapshot_id));
  row["committed_at"] = instant_json(entry.timestamp_ms);
  return row;
}

Json bookmark_rows(const table::Table& table) {
  Json rows = Json::array();
  for (const std::string& name : edit::bookmark_names(table.metadata)) {
    const std::vector<edit::JournalEntry> entries = engine::live_bookmark_entries(table, name);
    std::size_t files = 0;
    for (const edit::JournalEntry& entry : entries) files += edit::parse_inputs(entry.contents).size();
    if (!entries.empty())
      rows.push_back(
          with_commit({{"name", name}, {"files", files}, {"commits", entries.size()}}, entries.back()));
  }
  return rows;
}

Json bookmarked_file_rows(const table::Table& table, const std::string& name) {
  Json rows = Json::array();
  for (const edit::JournalEntry& entry : engine::live_bookmark_entries(table, name)) {
    for (const edit::LoadedInput& input : edit::parse_inputs(entry.contents))
      rows.push_back(with_commit({{"location", input.location}, {"size_bytes", input.size_bytes}}, entry));
  }
  return rows;
}

void list_bookmarks(const BookmarkFlags& flags, Session& session) {
  const table::Table table =
      table::load_table(table::select_table(session.access(), flags.table), session.access());
  const Json rows = flags.name.empty() ? bookmark_rows(table) : bookmarked_file_rows(table, flags.name);
  if (session.wants_json()) {
    session.finish_json({{"catalog", or_null(table.name.catalog)},
                         {"table", table.name.text},
                         {flags.name.empty() ? "bookmarks" : "files", rows}});
    return;
  }
  terminal::Page page(session.streams().screen());
  terminal::RowsText text(page, /*vertical=*/false);
  for (const Json& row : rows) text.add(row);
  text.finish();
  session.streams().print(page.take());
}

void run_bookmark(const BookmarkFlags& flags, Session& session) {
  const std::vector<std::string> actions = {"list", "set", "trim", "rewind", "reset"};
  if (!std::ranges::contains(actions, flags.action))
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `bookmark` does", flags.action),
                suggest_one_of(flags.action, actions));
  if (flags.action != "set" && !flags.files.empty())
    throw Error(ErrorKind::usage, fmt::format("`bookmark {}` takes no FILE", flags.action), "Leave it out.");
  if (flags.action == "list") return list_bookmarks(flags, session);
  if (flags.name.empty()) throw Error(ErrorKind::usage, "NAME is required", "See `icekeel bookmark list`.");

  // After `list`, they are in the order of `BookmarkAction`.
  const auto action =
      static_cast<engine::BookmarkAction>(std::ranges::find(actions, flags.action) - actions.begin() - 1);
  const engine::BookmarkRequest request{action, flags.table, flags.name, flags.files, flags.branch};
  report_change(session, engine::edit_bookmark(session.engine(), request, approver_of(session)));
}

Runner declare_bookmark(Flags& flags) {
  auto options = std::make_shared<BookmarkFlags>();
  flags.argument("ACTION", options->action, /*required=*/true,
                 "list; set (mark files as loaded); trim (forget files that are gone); rewind (forget "
                 "rolled-back loads); or reset (forget all files)");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("NAME", options->name, /*required=*/false, "The bookmark. With list, its files are shown");
  flags.arguments("FILE", options->files, "With set: the files whose rows the table already has");
  flags.text("--branch", "NAME", options->branch,
             "With rewind: keep the loads on this branch, instead of main");
  return [options](Session& session) { run_bookmark(*options, session); };
}

}  // namespace

Command bookmark_command() {
  return {"bookmark", "List or correct the records of which files were loaded",
          "  icekeel bookmark list db.events\n"
          "  icekeel bookmark set db.events drop 'drop/2025-*.csv'\n"
          "  icekeel bookmark trim db.events drop",
          declare_bookmark};
}

}  // namespace icekeel::cli
