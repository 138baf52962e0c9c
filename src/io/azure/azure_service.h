#pragma once

#include <memory>

#include "io/object/object_service.h"
#include "io/store_settings.h"

namespace icekeel::io {

/// Azure Blob Storage, with or without a hierarchical namespace.
std::shared_ptr<const ObjectService> make_azure_service(const StoreSettings& settings);

}  // namespace icekeel::io
