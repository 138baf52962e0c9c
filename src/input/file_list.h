#pragma once

#include <functional>
#include <string>

#include "base/resources.h"
#include "catalog/open.h"

namespace icekeel::input {

/// Calls `visit` with the location of each file in a list. `argument` is the manifest.json of an S3
/// Inventory, or any input that `load` takes, with a column file_path as in Spark's `file_list_view`. Other
/// columns are ignored.
void read_file_list(const catalog::Access& access, const std::string& argument, const Resources& resources,
                    const std::function<void(std::string_view)>& visit);

}  // namespace icekeel::input
