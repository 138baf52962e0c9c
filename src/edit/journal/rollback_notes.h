#pragma once

// An expiry takes away the history that shows a rollback, and a replica never has all of it. Both first note
// in the table's journals what it shows. A journal that cannot be read is left for its own command to report.

#include "table/table.h"

namespace icekeel::edit {

/// The table's properties, with that noted.
Properties with_undone_noted(const table::Table& table);

/// The same, and with no bookmark that depends on a file.
Properties with_journals_to_copy(const table::Table& table);

}  // namespace icekeel::edit
