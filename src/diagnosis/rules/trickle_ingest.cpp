#include <cmath>

#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "format/table_properties.h"

namespace icekeel::diagnosis {
namespace {

std::string capitalised(std::string text) {
  return text.replace(0, 1, uppercase(text.substr(0, 1)));
}

/// Whether `write.distribution-mode` could send each partition's rows to one task, and does not yet.
bool hash_distribution_helps(const RuleInput& input) {
  const TableMetadata& metadata = input.analysis.metadata();
  const std::string mode = lowercase(table_property::distribution_mode.read(metadata.properties));
  return mode == "none" && !metadata.default_spec().is_unpartitioned();
}

std::string explain_fan_out(const RuleInput& input, const analysis::Cadence& cadence) {
  const std::int64_t files =
      std::llround(*cadence.files_per_commit / std::max(*cadence.partitions_per_commit, 1.0));
  return fmt::format(
      "Each commit writes about {} to each partition, one from each task: {}.", counted(files, "file"),
      hash_distribution_helps(input) ? fmt::format("set {} to hash", table_property::distribution_mode.key)
                                     : "lower the writer's parallelism");
}

std::string explain_frequency(const RuleInput& input, const analysis::WriterProfile& profile) {
  const analysis::Trickle& cause = *profile.cause;
  if (!cause.suggested_interval_ms) {
    return "Its commits are already far apart, and hold too little to fill a file: compact on a schedule.";
  }
  if (cause.is_burst) {
    return fmt::format("It commits before it has filled a file: {}, or more.",
                       analysis::interval_advice(profile.writer, *cause.suggested_interval_ms));
  }
  const bool is_enough = cause.file_bytes_after >= input.analysis.thresholds.too_small_bytes();
  return fmt::format("It commits before it has filled a file: {}, for files of about {}{}.",
                     analysis::interval_advice(profile.writer, *cause.suggested_interval_ms),
                     format_bytes(cause.file_bytes_after),
                     is_enough ? "" : "; that is still small, so compact on a schedule too");
}

Json trickle_evidence(const analysis::WriterProfile& profile) {
  const analysis::Cadence& cadence = profile.cadence;
  Json causes = Json::array();
  if (profile.cause->too_frequent) causes.push_back("frequent-commits");
  if (profile.cause->fans_out) causes.push_back("fan-out");
  return {{"engine", profile.writer.engine},
          {"job", analysis::job_json(profile.writer)},
          {"commits", cadence.commits},
          {"median_interval_ms", or_null(cadence.median_interval_ms)},
          {"files_per_commit", or_null(cadence.files_per_commit)},
          {"partitions_per_commit", or_null(cadence.partitions_per_commit)},
          {"bytes_per_file", or_null(cadence.bytes_per_file)},
          {"small_files", profile.small_files},
          {"causes", std::move(causes)},
          {"setting", or_null(analysis::interval_setting(profile.writer))},
          {"suggested_interval_ms", or_null(profile.cause->suggested_interval_ms)}};
}

}  // namespace

std::string explain_small_files(const RuleInput& input, const analysis::WriterProfile& profile) {
  std::vector<std::string> sentences;
  if (profile.cause->fans_out) sentences.push_back(explain_fan_out(input, profile.cadence));
  if (profile.cause->too_frequent) sentences.push_back(explain_frequency(input, profile));
  return sentences.empty() ? "It wrote them in one commit." : join(sentences, " ");
}

void find_trickle_ingest(const RuleInput& input, Findings& findings) {
  for (const analysis::WriterProfile& profile : input.diagnosis.commits.writers) {
    if (!profile.trickles) continue;
    const analysis::Cadence& cadence = profile.cadence;
    const bool property_cures = profile.cause->fans_out && hash_distribution_helps(input);
    findings.push_back(
        {"trickle-ingest", grade(profile.small_files, 20, 1000),
         fmt::format(
             "{} made {} of the small files, in {} about {} apart; each adds {} of about {}.",
             capitalised(describe(profile.writer)), format_count(profile.small_files),
             counted(cadence.commits, "commit"), format_duration(cadence.median_interval_ms.value_or(0)),
             counted(std::llround(*cadence.files_per_commit), "file"), format_bytes(*cadence.bytes_per_file)),
         explain_small_files(input, profile), trickle_evidence(profile),
         property_cures ? set_property_command(input, table_property::distribution_mode.key, "hash")
                        : plan_command(input, "compact")});
  }
}

}  // namespace icekeel::diagnosis
