#pragma once

// Lists a snapshot's manifests, and drills down to their files, row groups and column chunks.

#include "console/content/table_at.h"

namespace icekeel::console {

Topic manifests_topic(const TableAt& at);
/// Lists a snapshot's files. Each page reads only the manifests that it needs.
Topic files_topic(const TableAt& at);

/// A table's folder, and those below it.
Topic folder_topic(std::string title, const std::function<StoreFolder()>& folder);

}  // namespace icekeel::console
