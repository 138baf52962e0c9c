#include "engine/changes/bookmarks.h"

#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"
#include "edit/journal/lineage.h"
#include "edit/load/bookmark.h"
#include "edit/load/new_inputs.h"

namespace icekeel {
namespace {

void check_bookmark_exists(const Table& table, const std::string& name) {
  const std::vector<std::string> names = bookmark_names(table.metadata);
  if (!std::ranges::contains(names, name))
    throw Error(ErrorKind::not_found, fmt::format("there is no bookmark '{}'", name),
                names.empty() ? "The table has none." : suggest_one_of(name, names));
}

Bookmark set_bookmark(const BookmarkRequest& request, const Table& table, const Engine& engine, ChangeSummary& change) {
  Bookmark bookmark = empty_bookmark(table.metadata, request.name);
  try {
    bookmark = read_bookmark(table, request.name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::not_found) throw;
    change.effects.push_back(fmt::format("replace the bookmark '{}', which cannot be read", request.name));
  }
  const std::vector<InputSource> sources = find_inputs(engine.access(), request.files, /*may_be_empty=*/false);
  std::vector<TakenInput> inputs;
  engine.resources().workers.map_in_order(
      sources.size(), [&](std::size_t i) { return record_of(sources[i]); },
      [&](std::size_t, TakenInput input) {
        if (input.size_bytes > 0) inputs.push_back(std::move(input));
      });
  change.effects.push_back(
      fmt::format("count {} as taken, and load nothing", counted(std::ssize(inputs), "file")));
  bookmark.journal.entries.push_back({.timestamp_ms = current_time_ms(), .contents = write_inputs(inputs)});
  return bookmark;
}

void trim_bookmark(Bookmark& bookmark, const Engine& engine, ChangeSummary& change) {
  std::int64_t forgotten = 0;
  for (JournalEntry& entry : bookmark.journal.entries) {
    std::vector<TakenInput> inputs = parse_inputs(entry.contents);
    forgotten += static_cast<std::int64_t>(std::erase_if(inputs, [&](const TakenInput& input) {
      return input.location != "-" && !look_at_input(engine.access(), input.location);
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
                     ChangeSummary& change) {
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

}  // namespace

ChangeResult edit_bookmark(const Engine& engine, const BookmarkRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const Table table = load_table_to_change(engine, request.table);
  if (request.action != BookmarkAction::set) check_bookmark_exists(table, request.name);
  ChangeSummary change{.table = table.name, .action = "bookmark", .details = {{"bookmark", request.name}}};
  Bookmark bookmark = request.action == BookmarkAction::set     ? set_bookmark(request, table, engine, change)
                      : request.action == BookmarkAction::reset ? empty_bookmark(table.metadata, request.name)
                                                : read_bookmark(table, request.name);
  if (request.action == BookmarkAction::trim) trim_bookmark(bookmark, engine, change);
  if (request.action == BookmarkAction::rewind) rewind_bookmark(bookmark, table, request.branch, change);
  if (request.action == BookmarkAction::reset) {
    change.effects = {
        fmt::format("forget the bookmark '{}', so that every file is taken again and any row "
                    "that the table still has is doubled",
                    request.name)};
  }
  if (change.effects.empty()) return finished(change);
  change.is_destructive = true;
  return commit_if_approved(engine, change, approve, [&] { return replace_bookmark(table, bookmark, engine.resources()); });
}

std::vector<JournalEntry> live_bookmark_entries(const Table& table, const std::string& name) {
  check_bookmark_exists(table, name);
  Journal journal = read_bookmark(table, name).journal;
  note_undone(table, journal);
  std::erase_if(journal.entries,
                [](const JournalEntry& entry) { return entry.is_undone && entry.kept_on.empty(); });
  return std::move(journal.entries);
}

}  // namespace icekeel
