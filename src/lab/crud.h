#pragma once

#include "lab/lab_table.h"

namespace icekeel::lab {

/// Throws if a statement names a column that `schema` lacks, or a constant that its column cannot hold.
void check_crud(const CrudStep& step, const Schema& schema);

/// A commit for each statement that changes a row.
void run_crud(LabTable& bench, const CrudStep& step);

}  // namespace icekeel::lab
