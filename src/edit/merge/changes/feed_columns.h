#pragma once

// The columns that only a merge's options name. No table gives them a type, so the feed must.

#include "edit/merge/options.h"
#include "input/feed.h"
#include "query/expressions.h"

namespace icekeel::edit {

struct FeedColumns {
  /// The table's, and then those columns, with new ids.
  Schema schema;
  /// Of the fields among those in which the feed has only nulls, or words for null.
  std::set<int> valueless_ids;
};

FeedColumns with_feed_columns(Schema schema, input::Feed& feed, const MergeOptions& options,
                              query::Expressions& expressions);

}  // namespace icekeel::edit
