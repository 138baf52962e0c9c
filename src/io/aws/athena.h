#pragma once

#include "io/aws/json_protocol.h"

namespace icekeel::io {

constexpr AwsApi athena_api{"Athena", "athena", "AmazonAthena"};

/// Athena is called as Glue is: by the same user, in the same region.
inline Properties athena_properties(Properties properties) {
  for (const auto& [key, value] : Properties(properties)) {
    if (key.starts_with("glue.") && key != "glue.endpoint")
      properties.emplace("athena" + key.substr(4), value);
  }
  return properties;
}

}  // namespace icekeel::io
