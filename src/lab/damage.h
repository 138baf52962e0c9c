#pragma once

#include "lab/workbench.h"

namespace icekeel {

/// Harms the table on purpose. Call it only for a table that this run has created.
void damage(Workbench& bench, const DamageStep& step);

}  // namespace icekeel
