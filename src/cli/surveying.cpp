#include "cli/surveying.h"

namespace icekeel {

void SurveyFlags::declare(Flags& flags, const std::string& tables_help) {
  flags.arguments("TABLE", tables, tables_help);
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

std::vector<std::string> remap_texts(const Access& access) {
  std::vector<std::string> texts;
  for (const auto& [from, to] : access.remaps) texts.push_back(fmt::format("{}={}", from, to));
  return texts;
}

}  // namespace icekeel
