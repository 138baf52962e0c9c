#pragma once

#include <optional>

#include "health/survey.h"

namespace icekeel {

/// The old partition spec, if any, under which a writer still adds equality deletes, as a Flink sink does
/// until it restarts. Those would miss rows that moved to the current spec, and each upsert would double one.
///
/// The evidence is that the table's newest equality delete is under that spec, is less than a day old, and
/// was committed when the spec had already changed. It may read one earlier metadata file.
std::optional<int> find_stale_upserter(const Survey& survey, const Events& events);

}  // namespace icekeel
