#include "health/diagnosis.h"

#include <algorithm>
#include <array>

#include "health/rules/rules.h"
#include "health/sections/sections.h"

namespace icekeel {

std::string Diagnosis::partition_name(std::uint32_t partition) const {
  const CensusPartition& row = partition_table[partition];
  return partition_label(specs.at(row.spec_id), row.key);
}

Diagnosis diagnose(const Survey& survey, const Invocation& invocation) {
  const TableMetadata& metadata = survey.metadata();
  const Compaction compaction = plan_compaction(survey);
  Diagnosis diagnosis{.name = survey.table.name,
                      .uuid = metadata.uuid,
                      .location = metadata.location,
                      .metadata_location = survey.table.metadata_location,
                      .format_version = metadata.format_version,
                      .snapshot_id = metadata.id_text(survey.snapshot_id),
                      .specs = survey.census.specs,
                      .default_spec_id = metadata.default_spec_id,
                      .partition_table = survey.census.partitions,
                      .thresholds = survey.thresholds,
                      .inventory = take_inventory(survey),
                      .file_sizes = bucket_file_sizes(survey.census),
                      .partitions = examine_partitions(survey, compaction),
                      .commits = examine_commits(survey, compaction),
                      .deletes = examine_deletes(survey),
                      .manifests = examine_manifests(survey),
                      .storage = examine_storage(survey)};
  diagnosis.findings = apply_rules({survey, diagnosis, compaction, invocation});
  return diagnosis;
}

bool is_worse(const Diagnosis& a, const Diagnosis& b) {
  const auto weight = [](const Diagnosis& diagnosis) {
    const auto count = [&](Severity severity) -> std::int64_t {
      return std::ranges::count(diagnosis.findings, severity, &Finding::severity);
    };
    return std::array{count(Severity::high), count(Severity::medium), count(Severity::low),
                      diagnosis.inventory.small_files + diagnosis.inventory.deletes.files()};
  };
  return weight(a) > weight(b);
}

}  // namespace icekeel
