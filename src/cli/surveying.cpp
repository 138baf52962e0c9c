#include "cli/surveying.h"

namespace icekeel {

void SurveyFlags::declare(Flags& flags) {
  flags.arguments("TABLE", tables,
                  "db.table, a glob such as 'db.*', or the path of a table's folder or metadata file. "
                  "Default: the whole catalog");
  flags.texts("--exclude", "GLOB", excluded, "Leave these tables out; repeatable");
  flags.texts("--threshold", "NAME=VALUE", thresholds,
              "Override a threshold, such as target-file-size=128MiB; repeatable");
}

SurveyOptions SurveyFlags::options(const Session& session) const {
  Properties overrides = parse_assignments(thresholds, "--threshold");
  check_threshold_overrides(overrides);
  return {.ref = at, .threshold_overrides = std::move(overrides), .now_ms = session.now_ms()};
}

Invocation SurveyFlags::invocation(const Session& session) const {
  Invocation invocation = session.invocation();
  for (const std::string& threshold : thresholds)
    invocation.thresholds.insert(invocation.thresholds.end(), {"--threshold", threshold});
  return invocation;
}

}  // namespace icekeel
