#pragma once

#include "lab/lab_table.h"

namespace icekeel::lab {

/// Damages the table on purpose. Call it only for a table that this run has created.
void damage(LabTable& lab_table, const DamageStep& step);

}  // namespace icekeel::lab
