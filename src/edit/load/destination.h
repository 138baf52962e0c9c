#pragma once

// What `load` and `merge` share: the table as they will leave it, and all that they commit beside their rows.

#include "edit/alter/alter.h"
#include "edit/load/bookmark.h"
#include "edit/rows/row_change.h"

namespace icekeel {

struct Destination {
  /// With `updates` already applied.
  Table table;
  std::string branch{main_branch};
  std::vector<TableUpdate> updates;
  /// Of those updates, each an order.
  std::vector<std::string> effects;
  /// What must still hold for them.
  TableRequirements requirements;
  std::optional<Bookmark> bookmark;
  /// For the bookmark.
  std::vector<TakenInput> inputs;

  /// Null if there is none. A branch that does not exist yet starts from main.
  const Snapshot* head() const;
};

/// Adds the `columns`, at any depth, that the table lacks.
void add_new_columns(Destination& destination, const std::vector<Field>& columns);

/// Makes `change` commit the destination's updates and bookmark with its snapshot. The arguments must outlive
/// it.
void complete_change(SnapshotChange& change, const Destination& destination, NewFiles& files);

}  // namespace icekeel
