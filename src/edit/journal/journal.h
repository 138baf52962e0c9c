#pragma once

// A journal is state that a series of commits must keep: a bookmark, or a merge record. It is stored in the
// table's properties, so it is committed with the rows, and no engine's file cleanup can remove it.
// Properties do not roll back, so each entry names its snapshot, and counts only on a branch whose history
// has that snapshot. docs/reference/stored-formats.md gives the format.

#include <string>
#include <vector>

#include "format/table_change.h"

namespace icekeel::edit {

constexpr int journal_version = 2;

/// What one commit added to a journal.
struct JournalEntry {
  /// Zero for an entry that counts whatever the history.
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  std::string contents;

  /// Whether `main` lacked the snapshot when last checked. This is used once the history no longer shows the
  /// answer.
  bool is_undone = false;
  /// The branches that have the snapshot even though `main` does not.
  std::vector<std::string> kept_on;
};

/// A journal, as read from a table's properties.
struct Journal {
  /// The key of the journal's property.
  std::string key;
  /// That property's value when it was read, which changes with every entry. Empty if it is new.
  std::string stored;
  /// Oldest first.
  std::vector<JournalEntry> entries;
};

/// The properties that start with `prefix`.
std::vector<std::string> journal_keys(const Properties& properties, std::string_view prefix);

/// Zero if there is no such journal. Throws `unsupported` for one of a later release.
int stored_version(const Properties& properties, const std::string& key);

/// Throws `invalid` if the journal is damaged.
Journal read_journal(const Properties& properties, const std::string& key);
/// With no entries, the journal is removed.
void put_journal(Properties& properties, const Journal& journal);

/// The undone entries are recorded in a separate property, so that snapshot expiry can never overwrite a new
/// entry.
void read_undone(const Properties& properties, Journal& journal);
void put_undone(Properties& properties, const Journal& journal);

std::vector<JournalEntry> parse_journal_entries(std::string_view bytes);

/// The updates that turn `before` into `after`.
std::vector<TableUpdate> property_updates(const Properties& before, const Properties& after);

}  // namespace icekeel::edit
