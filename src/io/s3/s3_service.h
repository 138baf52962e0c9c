#pragma once

#include <memory>

#include "io/object/object_service.h"
#include "io/store_settings.h"

namespace icekeel::io {

/// Amazon S3, or a store that speaks its protocol.
std::shared_ptr<const ObjectService> make_s3_service(const StoreSettings& settings);

}  // namespace icekeel::io
