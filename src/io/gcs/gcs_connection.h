#pragma once

// Private to this folder.

#include <memory>

#include "base/properties.h"

namespace arrow::fs {
class FileSystem;
}

namespace icekeel::io {

std::shared_ptr<arrow::fs::FileSystem> connect_to_gcs(const Properties& properties);

}  // namespace icekeel::io
