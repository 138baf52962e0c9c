#include "edit/load/bookmark.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/changing.h"
#include "edit/journal/lineage.h"
#include "edit/load/new_inputs.h"
#include "table/select.h"
#include "terminal/rows_text.h"

namespace icekeel {
namespace {

struct BookmarkFlags {
  std::string action;
  std::string table;
  std::string name;
  std::vector<std::string> files;
  std::string branch{main_branch};
};

void check_bookmark_exists(const Table& table, const std::string& name) {
  const std::vector<std::string> names = bookmark_names(table.metadata);
  if (!std::ranges::contains(names, name))
    throw Error(ErrorKind::not_found, fmt::format("there is no bookmark '{}'", name),
                names.empty() ? "The table has none." : suggest_one_of(name, names));
}

/// Those that some branch has.
std::vector<JournalEntry> live_entries(const Table& table, const std::string& name) {
  Journal journal = read_bookmark(table, name).journal;
  note_undone(table, journal);
  std::erase_if(journal.entries,
                [](const JournalEntry& entry) { return entry.is_undone && entry.kept_on.empty(); });
  return std::move(journal.entries);
}

Json with_commit(Json row, const JournalEntry& entry) {
  row["snapshot_id"] = entry.snapshot_id == 0 ? Json() : Json(std::to_string(entry.snapshot_id));
  row["committed_at"] = instant_json(entry.timestamp_ms);
  return row;
}

Json bookmark_rows(const Table& table) {
  Json rows = Json::array();
  for (const std::string& name : bookmark_names(table.metadata)) {
    const std::vector<JournalEntry> entries = live_entries(table, name);
    std::size_t files = 0;
    for (const JournalEntry& entry : entries) files += parse_inputs(entry.contents).size();
    if (!entries.empty())
      rows.push_back(
          with_commit({{"name", name}, {"files", files}, {"commits", entries.size()}}, entries.back()));
  }
  return rows;
}

Json bookmarked_file_rows(const Table& table, const std::string& name) {
  check_bookmark_exists(table, name);
  Json rows = Json::array();
  for (const JournalEntry& entry : live_entries(table, name)) {
    for (const TakenInput& input : parse_inputs(entry.contents))
      rows.push_back(with_commit({{"location", input.location}, {"size_bytes", input.size_bytes}}, entry));
  }
  return rows;
}

ExitStatus list_bookmarks(const BookmarkFlags& flags, Session& session) {
  const Table table = load_table(select_table(session.access(), flags.table), session.access());
  const Json rows = flags.name.empty() ? bookmark_rows(table) : bookmarked_file_rows(table, flags.name);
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

Bookmark set_bookmark(const BookmarkFlags& flags, const Table& table, Session& session, Intent& change) {
  Bookmark bookmark = empty_bookmark(table.metadata, flags.name);
  try {
    bookmark = read_bookmark(table, flags.name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::not_found) throw;
    change.effects.push_back(fmt::format("replace the bookmark '{}', which cannot be read", flags.name));
  }
  const std::vector<InputSource> sources = find_inputs(session.access(), flags.files, /*may_be_empty=*/false);
  std::vector<TakenInput> inputs;
  session.resources().workers.map_in_order(
      sources.size(), [&](std::size_t i) { return record_of(sources[i]); },
      [&](std::size_t, TakenInput input) {
        if (input.size_bytes > 0) inputs.push_back(std::move(input));
      });
  change.effects.push_back(
      fmt::format("count {} as taken, and load nothing", counted(std::ssize(inputs), "file")));
  bookmark.journal.entries.push_back({.timestamp_ms = current_time_ms(), .contents = write_inputs(inputs)});
  return bookmark;
}

void trim_bookmark(Bookmark& bookmark, Session& session, Intent& change) {
  std::int64_t forgotten = 0;
  for (JournalEntry& entry : bookmark.journal.entries) {
    std::vector<TakenInput> inputs = parse_inputs(entry.contents);
    forgotten += static_cast<std::int64_t>(std::erase_if(inputs, [&](const TakenInput& input) {
      return input.location != "-" && !look_at_input(session.access(), input.location);
    }));
    entry.contents = write_inputs(inputs);
  }
  std::erase_if(bookmark.journal.entries, [](const JournalEntry& entry) { return entry.contents.empty(); });
  if (forgotten > 0) {
    change.effects.push_back(fmt::format("forget {} that are gone, and take for new any that comes back",
                                         counted(forgotten, "file")));
  }
}

void rewind_bookmark(const Bookmark& bookmark, const Table& table, const std::string& branch,
                     Intent& change) {
  check_no_entry_waits(table, branch, bookmark);
  Journal noted = bookmark.journal;
  note_undone(table, noted);
  for (const auto& [before, after] : std::views::zip(bookmark.journal.entries, noted.entries)) {
    if (before.is_undone == after.is_undone || !after.kept_on.empty()) continue;
    change.effects.push_back(fmt::format("{} the {} of snapshot {}", after.is_undone ? "forget" : "remember",
                                         counted(std::ssize(parse_inputs(after.contents)), "file"),
                                         after.snapshot_id));
  }
}

ExitStatus run_bookmark(const BookmarkFlags& flags, Session& session) {
  const std::vector<std::string> actions = {"list", "set", "trim", "rewind", "reset"};
  if (!std::ranges::contains(actions, flags.action))
    throw Error(ErrorKind::usage, fmt::format("'{}' is not something that `bookmark` does", flags.action),
                suggest_one_of(flags.action, actions));
  if (flags.action != "set" && !flags.files.empty())
    throw Error(ErrorKind::usage, fmt::format("`bookmark {}` takes no FILE", flags.action), "Leave it out.");
  if (flags.action == "list") return list_bookmarks(flags, session);
  if (flags.name.empty()) throw Error(ErrorKind::usage, "NAME is required", "See `icekeel bookmark list`.");

  const Table table = load_table_to_change(session, flags.table);
  if (flags.action != "set") check_bookmark_exists(table, flags.name);
  Intent change{.table = table.name, .action = "bookmark", .details = {{"bookmark", flags.name}}};
  Bookmark bookmark = flags.action == "set"     ? set_bookmark(flags, table, session, change)
                      : flags.action == "reset" ? empty_bookmark(table.metadata, flags.name)
                                                : read_bookmark(table, flags.name);
  if (flags.action == "trim") trim_bookmark(bookmark, session, change);
  if (flags.action == "rewind") rewind_bookmark(bookmark, table, flags.branch, change);
  if (flags.action == "reset") {
    change.effects = {
        fmt::format("forget the bookmark '{}', so that every file is taken again and any row "
                    "that the table still has is doubled",
                    flags.name)};
  }
  if (change.effects.empty()) return report_done(session, change);
  if (const auto status = stop_unless_confirmed(session, change)) return *status;
  const InterruptGuard guard;
  return report_commit(session, change, replace_bookmark(table, bookmark, commit_context(session)));
}

Runner declare_bookmark(Flags& flags) {
  auto options = std::make_shared<BookmarkFlags>();
  flags.argument("ACTION", options->action, /*required=*/true,
                 "list; set, to count files as taken; trim, to forget files that are gone; rewind, to note a "
                 "rollback for good; or reset, to forget all");
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("NAME", options->name, /*required=*/false, "The bookmark. With list, its files are shown");
  flags.arguments("FILE", options->files, "With set: the files whose rows the table already has");
  flags.text("--branch", "NAME", options->branch, "With rewind: keep what this branch has, instead of main");
  return [options](Session& session) { return run_bookmark(*options, session); };
}

}  // namespace

Command bookmark_command() {
  return {"bookmark", "List or correct the records of which files were loaded",
          "  icekeel bookmark list db.events\n"
          "  icekeel bookmark set db.events drop 'drop/2025-*.csv'\n"
          "  icekeel bookmark trim db.events drop",
          declare_bookmark};
}

}  // namespace icekeel
