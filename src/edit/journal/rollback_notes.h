#pragma once

// Snapshot expiry removes the history that shows a rollback, and a replica never has all of that history. So
// both first record the undone entries in the table's journals. A journal that cannot be read is left for its
// own command to report.

#include "table/table.h"

namespace icekeel::edit {

/// Returns the table's properties, with the undone entries recorded.
Properties with_undone_noted(const table::Table& table);

/// Like `with_undone_noted`, but also ensures that no bookmark depends on a file.
Properties with_journals_to_copy(const table::Table& table);

}  // namespace icekeel::edit
