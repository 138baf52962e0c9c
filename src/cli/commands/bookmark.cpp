#include "edit/load/bookmark.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/changing.h"
#include "format/history.h"
#include "table/select.h"
#include "terminal/rows_text.h"

namespace icekeel {
namespace {

struct BookmarkFlags {
  std::string action;
  std::string table;
  std::string name;
  std::string branch;
};

void check_bookmark_exists(const Table& table, const std::string& name) {
  const std::vector<std::string> names = bookmark_names(table.metadata);
  if (name.empty()) throw Error(ErrorKind::usage, "NAME is required", "See `icekeel bookmark list`.");
  if (!std::ranges::contains(names, name))
    throw Error(ErrorKind::not_found, fmt::format("there is no bookmark '{}'", name),
                names.empty() ? "The table has none." : suggest_one_of(name, names));
}

Json bookmark_rows(const Table& table, const std::string& name) {
  Json rows = Json::array();
  for (const std::string& each : name.empty() ? bookmark_names(table.metadata) : std::vector{name}) {
    std::size_t inputs = 0;
    const std::vector<BookmarkCommit> commits = read_bookmark(table, each).commits();
    for (const BookmarkCommit& commit : commits) {
      inputs += commit.inputs.size();
      for (const TakenInput& input : name.empty() ? std::vector<TakenInput>() : commit.inputs) {
        rows.push_back({{"location", input.location},
                        {"size_bytes", input.size_bytes},
                        {"snapshot_id", std::to_string(commit.snapshot_id)},
                        {"committed_at", instant_json(commit.timestamp_ms)}});
      }
    }
    if (!name.empty() || commits.empty()) continue;
    rows.push_back({{"name", each},
                    {"files", inputs},
                    {"commits", commits.size()},
                    {"snapshot_id", std::to_string(commits.back().snapshot_id)},
                    {"committed_at", instant_json(commits.back().timestamp_ms)}});
  }
  return rows;
}

ExitStatus list_bookmarks(const BookmarkFlags& flags, Session& session) {
  const Table table = load_table(select_table(session.access(), flags.table), session.access());
  if (!flags.name.empty()) check_bookmark_exists(table, flags.name);
  const Json rows = bookmark_rows(table, flags.name);
  if (session.wants_json()) {
    session.finish_json({{"catalog", or_null(table.name.catalog)},
                         {"table", table.name.text},
                         {flags.name.empty() ? "bookmarks" : "files", rows}});
    return ExitStatus::done;
  }
  Page page(session.streams().screen());
  RowsText text(page, /*vertical=*/false);
  for (const Json& row : rows) text.add(row);
  text.finish();
  session.streams().print(page.take());
  return ExitStatus::done;
}

ExitStatus run_bookmark(const BookmarkFlags& flags, Session& session) {
  const std::vector<std::string> actions = {"list", "rewind", "reset"};
  if (!std::ranges::contains(actions, flags.action))
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `bookmark` does", flags.action),
                suggest_one_of(flags.action, actions));
  if (flags.action == "list") return list_bookmarks(flags, session);

  const Table table = load_table_to_change(session, flags.table);
  check_bookmark_exists(table, flags.name);
  Intent change{.table = table.name, .action = "bookmark", .details = {{"bookmark", flags.name}}};
  std::vector<BookmarkCommit> kept;
  if (flags.action == "reset") {
    change.effects = {fmt::format("forget the bookmark '{}', so that every file is taken again", flags.name)};
  } else {
    const Bookmark bookmark = read_bookmark(table, flags.name);
    const Snapshot* head =
        resolve_ref(table.metadata, table.metadata.refs.contains(flags.branch) ? flags.branch : "");
    const auto [undone, returned] = find_drift(table, head, bookmark);
    check_no_branch_has(table, undone, bookmark);
    for (const BookmarkPart& part : bookmark.parts) kept.append_range(part.commits);
    for (BookmarkCommit& commit : kept) {
      if (!std::ranges::contains(commit.is_rewound ? returned : undone, commit.snapshot_id)) continue;
      commit.is_rewound = !commit.is_rewound;
      change.effects.push_back(fmt::format("{} the {} of snapshot {}",
                                           commit.is_rewound ? "forget" : "remember",
                                           counted(std::ssize(commit.inputs), "file"), commit.snapshot_id));
    }
    if (change.effects.empty()) return report_done(session, change);
  }
  if (const auto status = stop_unless_confirmed(session, change)) return *status;
  const InterruptGuard guard;
  return report_commit(session, change,
                       replace_bookmark(table, flags.name, std::move(kept), commit_context(session)));
}

Runner declare_bookmark(Flags& flags) {
  auto options = std::make_shared<BookmarkFlags>();
  flags.argument("ACTION", options->action, /*required=*/true,
                 "list; rewind, to forget what was rolled back; or reset, to forget all");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("NAME", options->name, /*required=*/false, "The bookmark. With list, its files are shown");
  flags.text("--branch", "NAME", options->branch, "With rewind: keep what this branch has, instead of main");
  return [options](Session& session) { return run_bookmark(*options, session); };
}

}  // namespace

Command bookmark_command() {
  return {"bookmark", "List, rewind or reset the records of which files were loaded",
          "  icekeel bookmark list db.events\n"
          "  icekeel bookmark rewind db.events drop\n"
          "  icekeel bookmark reset db.events drop --yes",
          declare_bookmark};
}

}  // namespace icekeel
