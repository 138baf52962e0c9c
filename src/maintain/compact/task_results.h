#pragma once

// Serializes a verified group as JSON, so that one process can rewrite it and another commit it.

#include "base/json/fwd.h"
#include "maintain/compact/head_files.h"
#include "maintain/compact/rewrite/proved_group.h"

namespace icekeel::maintain {

/// `table` is the version that the group was read from.
Json group_to_json(const VerifiedGroup& group, const table::Table& table);

/// Throws unless the group's inputs are in `head`, its row counts add up, and its outputs are in the store,
/// complete and recent. The result never removes those outputs, since another run may have committed them.
VerifiedGroup group_from_json(const Json& json, const table::Table& table, const HeadFiles& head,
                              std::int64_t now_ms);

}  // namespace icekeel::maintain
