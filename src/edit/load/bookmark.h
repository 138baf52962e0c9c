#pragma once

// The journal of the inputs that a table has loaded. Each entry lists the inputs of one commit.

#include <span>

#include "edit/journal/journal.h"
#include "table/write/commit.h"

namespace icekeel::edit {

/// An input file as a bookmark records it.
struct LoadedInput {
  std::string location;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
  /// The hash of the contents, in hexadecimal.
  std::string hash;
};

std::string write_inputs(std::span<const LoadedInput> inputs);
std::vector<LoadedInput> parse_inputs(std::string_view contents);

/// A named record of the input files that a table has loaded.
struct Bookmark {
  std::string name;
  Journal journal;
};

std::vector<std::string> bookmark_names(const TableMetadata& table);
/// Returns the bookmark with no entries, ignoring any that the table has stored. Throws a usage error for a
/// bad name.
Bookmark empty_bookmark(const TableMetadata& table, const std::string& name);
Bookmark read_bookmark(const table::Table& table, const std::string& name);

/// Throws if another branch has an entry that `branch` lacks. That entry's rows can still be published, so
/// its inputs must not be loaded again.
void check_no_entry_waits(const table::Table& table, const std::string& branch, const Bookmark& bookmark);

/// Commits the bookmark without a snapshot. A bookmark with no entries is removed. The commit is rejected if
/// the bookmark has changed concurrently.
table::CommitResult replace_bookmark(const table::Table& table, const Bookmark& bookmark,
                                     const Resources& resources);

}  // namespace icekeel::edit
