#pragma once

#include "maintain/step.h"

namespace icekeel::maintain {

/// Drops the schemas and partition specs that nothing uses, in one commit, and adds the outcome to `result`.
void clean_expired_metadata(const table::Table& table, const Resources& resources, StepResult& result);

}  // namespace icekeel::maintain
