#pragma once

#include <memory>

#include "io/object/object_service.h"
#include "io/store_settings.h"

namespace icekeel::io {

/// Google Cloud Storage, through Arrow's file system. That has no conditional write, so `put_if_absent`
/// throws `unsupported`.
std::shared_ptr<const ObjectService> make_gcs_service(const StoreSettings& settings);

}  // namespace icekeel::io
