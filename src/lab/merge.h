#pragma once

#include "lab/lab_table.h"

namespace icekeel::lab {

/// Throws unless the key is made of top-level columns, one of which can be given values that no row has.
void check_merge(const MergeStep& step, const Schema& schema);

/// Upserts made-up rows: some with keys that the table has, and the rest with keys that it does not.
void run_merge(LabTable& lab_table, const MergeStep& step);

}  // namespace icekeel::lab
