#pragma once

#include "console/content/source.h"

namespace icekeel::console {

/// Answers for jobs, runs and crawlers, as Glue would, with made-up ones that lead up to `now_ms`.
AwsCall sample_glue(std::int64_t now_ms);

/// Refuses, as Glue does a role that lacks the action.
[[noreturn]] Json deny_access(std::string_view operation, const Json& request);

}  // namespace icekeel::console
