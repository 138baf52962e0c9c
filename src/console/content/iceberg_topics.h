#pragma once

#include "console/content/source.h"
#include "console/content/table_at.h"
#include "console/content/topic.h"

namespace icekeel::console {

/// The tabs of an Iceberg table. They all show the same version of the table, until it is refreshed.
TabGroup iceberg_tabs(const SourcePtr& source, const catalog::TableId& id, const TableFinder& find);

/// The severity of the table's worst finding. It blocks.
terminal::Span health_badge(const Source& source, table::Table table, const FetchContext& context);

}  // namespace icekeel::console
