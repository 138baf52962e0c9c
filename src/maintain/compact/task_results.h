#pragma once

// A proved group as JSON, so that one process can rewrite it and another commit it.

#include "base/json/fwd.h"
#include "maintain/compact/head_files.h"
#include "maintain/compact/rewrite/proved_group.h"

namespace icekeel::maintain {

/// `table` is the version that it was read from.
Json hand_over(const ProvedGroup& group, const table::Table& table);

/// Throws unless its inputs are in `head`, its rows add up, and its outputs are in the store, whole and
/// recent. The result never removes those outputs: another run may have committed them.
ProvedGroup take_over(const Json& json, const table::Table& table, const HeadFiles& head,
                      std::int64_t now_ms);

}  // namespace icekeel::maintain
