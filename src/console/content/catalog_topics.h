#pragma once

#include "console/content/source.h"
#include "console/content/topic.h"

namespace icekeel::console {

/// The databases, which lead to their tables, which lead to each table's tabs.
TabGroup catalog_tabs(const SourcePtr& source);

}  // namespace icekeel::console
