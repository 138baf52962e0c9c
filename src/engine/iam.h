#pragma once

#include <span>

#include "engine/engine.h"
#include "table/iam_policy.h"

namespace icekeel {

/// The least IAM policy for these tables. What `request` leaves empty is taken from the catalog's settings.
Json iam_policy_for(const Engine& engine, std::span<const TableSource> sources, IamRequest request);

}  // namespace icekeel
