#pragma once

// What the page's script reads. assets/script/data.js describes it from the other side.

#include <cstddef>

#include "base/json/fwd.h"
#include "report/report.h"

namespace icekeel::report {

/// The totals, a short row for each table, and the failures.
Json overview_json(const Report& report);

/// The table's element of `doctor --json`, with its plan and the full lengths of the truncated lists.
Json table_json(const Report& report, std::size_t position);

/// A table's row of the overview. `changes` may be null.
Json row_json(const diagnosis::Diagnosis& diagnosis, const diagnosis::Changes* changes);

}  // namespace icekeel::report
