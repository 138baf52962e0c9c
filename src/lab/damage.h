#pragma once

#include "lab/lab_table.h"

namespace icekeel::lab {

/// Harms the table on purpose. Call it only for a table that this run has created.
void damage(LabTable& bench, const DamageStep& step);

}  // namespace icekeel::lab
