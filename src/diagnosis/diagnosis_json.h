#pragma once

#include <cstddef>
#include <limits>

#include "base/json/fwd.h"
#include "diagnosis/diagnosis.h"

namespace icekeel::diagnosis {

/// One element of `tables` in `doctor --json`. Lists of partitions and commits are cut to `top` rows.
///
/// It has timestamps and no ages, so two runs on an unchanged table give the same bytes.
Json to_json(const Diagnosis& diagnosis, std::size_t top = std::numeric_limits<std::size_t>::max());

}  // namespace icekeel::diagnosis
