#pragma once

// What `load` and `merge` share: the table as they will leave it, and all that they commit beside their rows.

#include "edit/alter/alter.h"
#include "edit/journal/journal.h"
#include "edit/rows/row_change.h"

namespace icekeel::edit {

/// A journal entry to commit together with the rows.
struct JournalAddition {
  /// For messages: "the bookmark 'drop'".
  std::string title;
  Journal journal;
  /// Which of the journal's entries counted on the branch when the change was planned.
  std::vector<bool> counts;
  std::string contents;
};

/// The table and branch that a load or merge writes to, with the metadata updates to commit alongside the
/// rows.
struct Destination {
  /// With `updates` already applied.
  table::Table table;
  std::string branch{main_branch};
  std::vector<TableUpdate> updates;
  /// Descriptions of those updates, in the imperative.
  std::vector<std::string> effects;
  /// The requirements of those updates.
  TableRequirements requirements;
  std::string bookmark_name;
  std::optional<JournalAddition> bookmark;

  /// Returns the branch's head, or null if there is none. A branch that does not exist yet starts from main.
  const Snapshot* head() const;
};

/// Adds the `columns`, at any depth, that the table lacks.
void add_new_columns(Destination& destination, const std::vector<Field>& columns);

/// Makes `change` commit the destination's updates and bookmark with its snapshot, and the entries of
/// `records`. The destination must outlive it.
void complete_change(table::SnapshotChange& change, const Destination& destination,
                     std::vector<JournalAddition> records = {});

}  // namespace icekeel::edit
