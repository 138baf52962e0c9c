#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/s3/s3_client.h"

namespace icekeel::io {

/// Implements `Store::remove_all`, with up to 1,000 keys in a request. A key whose failure is transient is
/// retried.
std::vector<std::optional<Error>> remove_s3_objects(const S3Client& client,
                                                    std::span<const std::string> locations);

}  // namespace icekeel::io
