#include "maintain/flink_manifests.h"

#include "base/text.h"

namespace icekeel::maintain {

std::optional<FlinkManifest> parse_flink_name(std::string_view name) {
  constexpr std::size_t job_digits = 32;
  if (!name.ends_with(".avro") || name.find('-') != job_digits || !parse_hex(name.substr(0, job_digits)))
    return std::nullopt;
  const std::vector<std::string> parts = split(name.substr(0, name.rfind('.')), '-');
  FlinkManifest manifest{.job = parts[0]};
  for (std::size_t at = 1; at + 3 < parts.size() && !manifest.checkpoint; ++at) {
    if (parts[at].size() != 5 || !is_digits(parts[at], 5) || !is_digits(parts[at + 3], 5)) continue;
    manifest.operator_id = join(std::span(parts).subspan(1, at - 1), "-");
    manifest.checkpoint = parse_integer(parts[at + 2]);
  }
  return manifest;
}

}  // namespace icekeel::maintain
