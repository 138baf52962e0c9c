#pragma once

#include <filesystem>
#include <vector>

#include "console/content/source.h"

namespace icekeel::console {

/// Makes two catalogs of lab tables in `folder`, the first with sample jobs and crawlers; and a source that
/// denies everything. None reaches a network.
std::vector<SourcePtr> make_demo_sources(const std::filesystem::path& folder, const engine::Engine& engine);

}  // namespace icekeel::console
