#pragma once

// The way down: manifests, their files, and the row groups and column chunks of those.

#include "console/content/table_at.h"

namespace icekeel::console {

Topic manifests_topic(const TableAt& at);
/// A page reads only the manifests that it needs.
Topic files_topic(const TableAt& at);

/// A table's folder, and those below it.
Topic folder_topic(std::string title, const std::function<StoreFolder()>& folder);

}  // namespace icekeel::console
