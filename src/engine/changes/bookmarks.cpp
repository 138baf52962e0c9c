#include "engine/changes/bookmarks.h"

#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"
#include "edit/journal/lineage.h"
#include "edit/load/bookmark.h"
#include "edit/load/new_inputs.h"

namespace icekeel::engine {
namespace {

void check_bookmark_exists(const table::Table& table, const std::string& name) {
  const std::vector<std::string> names = edit::bookmark_names(table.metadata);
  if (!std::ranges::contains(names, name))
    throw Error(ErrorKind::not_found, fmt::format("there is no bookmark '{}'", name),
                names.empty() ? "The table has none." : suggest_one_of(name, names));
}

edit::Bookmark set_bookmark(const BookmarkRequest& request, const table::Table& table, const Engine& engine,
                            ChangeSummary& change) {
  edit::Bookmark bookmark = edit::empty_bookmark(table.metadata, request.name);
  try {
    bookmark = edit::read_bookmark(table, request.name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::not_found) throw;
    change.effects.push_back(fmt::format("replace the bookmark '{}', which cannot be read", request.name));
  }
  const std::vector<input::InputSource> sources =
      input::find_inputs(engine.access(), request.files, /*may_be_empty=*/false);
  std::vector<edit::LoadedInput> inputs;
  engine.resources().workers.map_in_order(
      sources.size(), [&](std::size_t i) { return edit::record_of(sources[i]); },
      [&](std::size_t, edit::LoadedInput input) {
        if (input.size_bytes > 0) inputs.push_back(std::move(input));
      });
  change.effects.push_back(
      fmt::format("mark {} as loaded, and load nothing", counted(std::ssize(inputs), "file")));
  bookmark.journal.entries.push_back(
      {.timestamp_ms = current_time_ms(), .contents = edit::write_inputs(inputs)});
  return bookmark;
}

void trim_bookmark(edit::Bookmark& bookmark, const Engine& engine, ChangeSummary& change) {
  std::int64_t forgotten = 0;
  for (edit::JournalEntry& entry : bookmark.journal.entries) {
    std::vector<edit::LoadedInput> inputs = edit::parse_inputs(entry.contents);
    forgotten += static_cast<std::int64_t>(std::erase_if(inputs, [&](const edit::LoadedInput& input) {
      return input.location != "-" && !input::stat_input(engine.access(), input.location);
    }));
    entry.contents = edit::write_inputs(inputs);
  }
  std::erase_if(bookmark.journal.entries,
                [](const edit::JournalEntry& entry) { return entry.contents.empty(); });
  if (forgotten > 0) {
    change.effects.push_back(fmt::format("forget {} that are gone, and treat any that comes back as new",
                                         counted(forgotten, "file")));
  }
}

void rewind_bookmark(const edit::Bookmark& bookmark, const table::Table& table, const std::string& branch,
                     ChangeSummary& change) {
  edit::check_no_entry_waits(table, branch, bookmark);
  edit::Journal noted = bookmark.journal;
  edit::note_undone(table, noted);
  for (const auto& [before, after] : std::views::zip(bookmark.journal.entries, noted.entries)) {
    if (before.is_undone == after.is_undone || !after.kept_on.empty()) continue;
    change.effects.push_back(fmt::format("{} the {} of snapshot {}", after.is_undone ? "forget" : "remember",
                                         counted(std::ssize(edit::parse_inputs(after.contents)), "file"),
                                         after.snapshot_id));
  }
}

}  // namespace

ChangeResult edit_bookmark(const Engine& engine, const BookmarkRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  if (request.action != BookmarkAction::set) check_bookmark_exists(table, request.name);
  ChangeSummary change{.table = table.name, .action = "bookmark", .details = {{"bookmark", request.name}}};
  edit::Bookmark bookmark =
      request.action == BookmarkAction::set     ? set_bookmark(request, table, engine, change)
      : request.action == BookmarkAction::reset ? edit::empty_bookmark(table.metadata, request.name)
                                                : edit::read_bookmark(table, request.name);
  if (request.action == BookmarkAction::trim) trim_bookmark(bookmark, engine, change);
  if (request.action == BookmarkAction::rewind) rewind_bookmark(bookmark, table, request.branch, change);
  if (request.action == BookmarkAction::reset) {
    change.effects = {
        fmt::format("forget the bookmark '{}', so that every file is loaded again and any row that the table "
                    "still has is duplicated",
                    request.name)};
  }
  if (change.effects.empty()) return finished(change);
  change.is_destructive = true;
  return commit_if_approved(engine, change, approve,
                            [&] { return edit::replace_bookmark(table, bookmark, engine.resources()); });
}

std::vector<edit::JournalEntry> live_bookmark_entries(const table::Table& table, const std::string& name) {
  check_bookmark_exists(table, name);
  edit::Journal journal = edit::read_bookmark(table, name).journal;
  edit::note_undone(table, journal);
  std::erase_if(journal.entries,
                [](const edit::JournalEntry& entry) { return entry.is_undone && entry.kept_on.empty(); });
  return std::move(journal.entries);
}

}  // namespace icekeel::engine
