#pragma once

#include "diagnosis/diagnosis.h"
#include "plan/costs.h"

namespace icekeel::diagnosis {

/// Gives a `cost` to the findings that waste requests or storage. Like a plan's costs, it is for a table on
/// an object store.
void price_findings(Diagnosis& diagnosis, const plan::Prices& prices);

}  // namespace icekeel::diagnosis
