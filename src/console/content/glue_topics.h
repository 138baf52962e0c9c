#pragma once

// What only Glue knows: jobs, crawlers, and tables that are not Iceberg's.

#include "console/content/records.h"
#include "console/content/source.h"

namespace icekeel::console {

/// The most items that any Glue list shows.
constexpr std::size_t max_glue_items = 1000;

/// A paginated Glue list operation, and how to show its items.
struct GlueList {
  AwsCall call;
  std::string operation;
  Json request;
  /// The member of a reply that has the items.
  std::string member;
  Shape shape;
};

/// Fetches the list's pages, with the secrets in their records masked.
Fetch glue_pages(GlueList list);

TabGroup jobs_tabs(const SourcePtr& source);
TabGroup crawlers_tabs(const SourcePtr& source);
/// `definition` is as GetTables gives it.
TabGroup glue_table_tabs(const SourcePtr& source, const catalog::TableId& id, const Json& definition);

}  // namespace icekeel::console
