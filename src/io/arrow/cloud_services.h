#pragma once

#include <memory>

#include "io/object/object_service.h"
#include "io/store_settings.h"

namespace icekeel::io {

// These use Arrow's file systems, which have no conditional write, so `put_if_absent` throws `unsupported`.

std::shared_ptr<const ObjectService> make_gcs_service(const StoreSettings& settings);
/// Blob Storage, with or without a hierarchical namespace.
std::shared_ptr<const ObjectService> make_azure_service(const StoreSettings& settings);

}  // namespace icekeel::io
