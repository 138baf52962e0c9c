#pragma once

// The journal of which inputs a table has taken. Each entry lists the inputs of one commit.

#include <span>

#include "edit/journal/journal.h"
#include "table/write/commit.h"

namespace icekeel::edit {

struct TakenInput {
  std::string location;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
  /// In hexadecimal.
  std::string hash;
};

std::string write_inputs(std::span<const TakenInput> inputs);
std::vector<TakenInput> parse_inputs(std::string_view contents);

struct Bookmark {
  std::string name;
  Journal journal;
};

std::vector<std::string> bookmark_names(const TableMetadata& table);
/// With no entries, whatever the table holds. Throws a usage error for a bad name.
Bookmark empty_bookmark(const TableMetadata& table, const std::string& name);
Bookmark read_bookmark(const table::Table& table, const std::string& name);

/// Throws if another branch has an entry that `branch` lacks. Its rows can still be published, so its inputs
/// must not be taken again.
void check_no_entry_waits(const table::Table& table, const std::string& branch, const Bookmark& bookmark);

/// Stores it with no snapshot; with no entries, it goes. It is rejected if the bookmark has moved meanwhile.
table::CommitResult replace_bookmark(const table::Table& table, const Bookmark& bookmark,
                                     const Resources& resources);

}  // namespace icekeel::edit
