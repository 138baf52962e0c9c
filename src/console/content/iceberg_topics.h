#pragma once

#include "console/content/source.h"
#include "console/content/table_at.h"
#include "console/content/topic.h"

namespace icekeel::console {

/// The tabs of an Iceberg table. They all see one version of it, until it is refreshed.
TabGroup iceberg_subject(const SourcePtr& source, const catalog::TableId& id, const TableFinder& find);

/// The severity of its worst finding. It blocks.
terminal::Span health_badge(const Source& source, table::Table table, const FetchContext& context);

}  // namespace icekeel::console
