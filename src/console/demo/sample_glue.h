#pragma once

#include "console/content/source.h"

namespace icekeel::console {

/// A mock of Glue's job, run and crawler operations, with sample data that leads up to `now_ms`.
AwsCall sample_glue(std::int64_t now_ms);

/// Throws the error that Glue gives a role without the IAM action.
[[noreturn]] Json deny_access(std::string_view operation, const Json& request);

}  // namespace icekeel::console
