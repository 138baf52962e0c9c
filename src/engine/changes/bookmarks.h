#pragma once

#include "edit/journal/journal.h"
#include "engine/changes/change.h"

namespace icekeel::engine {

/// An edit to a bookmark's record of loaded files.
enum class BookmarkAction : std::uint8_t {
  set,     ///< Marks files as loaded, without loading them.
  trim,    ///< Forgets the files that are gone.
  rewind,  ///< Permanently forgets the loads that a rollback undid.
  reset,   ///< Forgets every file.
};

/// A correction to one bookmark.
struct BookmarkRequest {
  BookmarkAction action = BookmarkAction::set;
  std::string table;
  std::string name;
  /// For `set`.
  std::vector<std::string> files;
  /// For `rewind`: the branch whose files stay.
  std::string branch{main_branch};
};

ChangeResult edit_bookmark(const Engine& engine, const BookmarkRequest& request, const Approver& approve);

/// The bookmark's entries whose commits are on some branch. Throws if the table has no such bookmark.
std::vector<edit::JournalEntry> live_bookmark_entries(const table::Table& table, const std::string& name);

}  // namespace icekeel::engine
