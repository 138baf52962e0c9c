#pragma once

#include <span>

#include "engine/engine.h"
#include "table/iam_policy.h"

namespace icekeel::engine {

/// The least-privilege IAM policy for these tables. Empty fields of `request` come from the catalog's
/// settings.
Json iam_policy_for(const Engine& engine, std::span<const table::TableSource> sources,
                    table::IamRequest request);

}  // namespace icekeel::engine
