#pragma once

// The columns that only a merge's options name. No table gives them a type, so the feed must.

#include "edit/merge/options.h"
#include "input/feed.h"
#include "sql/expressions.h"

namespace icekeel {

/// `schema`, and then those columns, with new ids.
Schema with_feed_columns(Schema schema, Feed& feed, const MergeOptions& options, Expressions& expressions);

}  // namespace icekeel
