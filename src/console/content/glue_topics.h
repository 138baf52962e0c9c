#pragma once

// What only Glue knows: jobs, crawlers, and tables that are not Iceberg's.

#include "console/content/records.h"
#include "console/content/source.h"

namespace icekeel::console {

/// Every list of Glue's stops here.
constexpr std::size_t max_glue_items = 1000;

struct GlueList {
  AwsCall call;
  std::string operation;
  Json request;
  /// The member of a reply that has the items.
  std::string member;
  Shape shape;
};

/// Its records have their secrets hidden.
Fetch glue_pages(GlueList list);

TabGroup jobs_subject(const SourcePtr& source);
TabGroup crawlers_subject(const SourcePtr& source);
/// `definition` is as GetTables gives it.
TabGroup glue_table_subject(const SourcePtr& source, const catalog::TableId& id, const Json& definition);

}  // namespace icekeel::console
