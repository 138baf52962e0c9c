#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/s3/s3_client.h"

namespace icekeel::io {

/// As `Store::remove_all`, up to 1,000 keys to a request. A key that fails for a passing reason is sent
/// again.
std::vector<std::optional<Error>> remove_s3_objects(const S3Client& client,
                                                    std::span<const std::string> locations);

}  // namespace icekeel::io
