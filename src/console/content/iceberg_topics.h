#pragma once

#include "console/content/source.h"
#include "console/content/topic.h"

namespace icekeel {

/// It blocks.
using TableLoader = std::function<Table()>;

/// The tabs of an Iceberg table. They all see one version of it, until it is refreshed.
Subject iceberg_subject(const SourcePtr& source, const TableId& id, TableLoader load);

/// The severity of its worst finding. It blocks.
Span health_badge(const Source& source, Table table, const Errand& errand);

}  // namespace icekeel
