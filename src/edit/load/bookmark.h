#pragma once

// The record of which inputs a table has taken. docs/loading.md gives its format.

#include <map>

#include "input/sources.h"
#include "table/write/snapshot_change.h"

namespace icekeel {

constexpr int bookmark_version = 1;
constexpr std::string_view bookmark_property_prefix = "icekeel.bookmark.";
/// Under the table's location. Cleaners pass over it.
constexpr std::string_view bookmark_folder = "_icekeel/bookmarks";

struct TakenInput {
  std::string location;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
  std::string hash;
};

/// The inputs that one snapshot took.
struct BookmarkCommit {
  std::int64_t snapshot_id = 0;
  std::int64_t timestamp_ms = 0;
  std::vector<TakenInput> inputs;
  /// Its inputs no longer count as taken. It is kept in case the rollback is itself undone.
  bool is_rewound = false;
};

/// One stored file of a bookmark. None is ever changed.
struct BookmarkPart {
  std::string name;
  /// The names of the parts that hold the earlier commits, oldest first.
  std::vector<std::string> earlier;
  std::vector<BookmarkCommit> commits;
};

/// Throws `unsupported` for a later version, and `invalid` for anything else that is not a part.
BookmarkPart parse_bookmark_part(std::string_view text);

struct Bookmark {
  std::string name;
  /// The table property that names it; empty if it is new.
  std::string property;
  /// Oldest first.
  std::vector<BookmarkPart> parts;

  /// Those that are not rewound.
  std::vector<BookmarkCommit> commits() const;
};

std::vector<std::string> bookmark_names(const TableMetadata& table);
/// Throws a usage error for a name that could not be part of a file's.
Bookmark read_bookmark(const Table& table, const std::string& name);

/// Where a bookmark and a branch's history disagree, by snapshot id.
struct BookmarkDrift {
  /// Commits that count, and are known not to be in the history.
  std::vector<std::int64_t> undone;
  /// Commits that are rewound, and are in it again.
  std::vector<std::int64_t> returned;

  bool operator==(const BookmarkDrift&) const = default;
};

BookmarkDrift find_drift(const Table& table, const Snapshot* head, const Bookmark& bookmark);

/// Throws if a branch has one of the undone commits. Its rows can still be published, so its inputs must not
/// be taken again.
void check_no_branch_has(const Table& table, const std::vector<std::int64_t>& undone,
                         const Bookmark& bookmark);

struct NewInputs {
  std::vector<InputSource> sources;
  /// Beside `sources`.
  std::vector<TakenInput> records;
  std::int64_t skipped = 0;
};

/// Those of `sources` that it has not taken. Throws for one that has changed since, unless `takes_changed`.
NewInputs choose_new_inputs(const Bookmark& bookmark, std::vector<InputSource> sources, bool takes_changed,
                            Workers& workers);

/// Why `bookmark` can no longer be moved on at `head`, if it cannot.
std::optional<std::string> find_bookmark_conflict(const Table& current, const Snapshot* head,
                                                  const Bookmark& bookmark);

/// Stores the bookmark with one more commit. Returns the new file, and the update that names it.
std::pair<std::string, SetProperties> advance_bookmark(const Table& table, const Bookmark& bookmark,
                                                       BookmarkCommit commit, NewFiles& files);

/// Gives it these commits; with none, the bookmark goes.
CommitResult replace_bookmark(const Table& table, const std::string& name, std::vector<BookmarkCommit> kept,
                              const CommitContext& context);

}  // namespace icekeel
