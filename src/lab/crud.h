#pragma once

#include "lab/lab_table.h"

namespace icekeel::lab {

/// Throws if a statement names a column that `schema` lacks, or a constant that its column cannot hold.
void check_crud(const CrudStep& step, const Schema& schema);

/// Runs the statements, with a commit for each one that changes a row.
void run_crud(LabTable& lab_table, const CrudStep& step);

}  // namespace icekeel::lab
