#pragma once

// Reads a bookmark of version 1, whose entries lie in files under the table's location.

#include "edit/journal/journal.h"
#include "table/table.h"

namespace icekeel::edit {

/// The contents of one file of a version 1 bookmark.
struct BookmarkFile {
  /// The names of the files that hold the earlier entries, oldest first.
  std::vector<std::string> earlier;
  std::vector<JournalEntry> entries;
};

BookmarkFile parse_bookmark_file(std::string_view text);

/// `property` names the last of the files.
std::vector<JournalEntry> read_bookmark_files(const table::Table& table, std::string_view property);

}  // namespace icekeel::edit
