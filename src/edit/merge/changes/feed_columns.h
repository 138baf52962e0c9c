#pragma once

// The columns that only a merge's options name. No table gives them a type, so the feed must.

#include "edit/merge/options.h"
#include "input/feed.h"
#include "query/expressions.h"

namespace icekeel::edit {

/// The schema with which a merge reads its feed.
struct FeedColumns {
  /// The table's columns, followed by the columns that only the options name, with new ids.
  Schema schema;
  /// The ids of the feed-only fields that hold only nulls or null markers.
  std::set<int> valueless_ids;
};

FeedColumns with_feed_columns(Schema schema, input::Feed& feed, const MergeOptions& options,
                              query::Expressions& expressions);

}  // namespace icekeel::edit
