#include "diagnosis/diagnosis.h"

#include <algorithm>
#include <array>

#include "diagnosis/rules/rules.h"
#include "diagnosis/sections/sections.h"

namespace icekeel::diagnosis {

std::string Diagnosis::partition_name(std::uint32_t partition) const {
  const analysis::PartitionStats& row = partition_table[partition];
  return partition_label(specs.at(row.spec_id), row.key);
}

Diagnosis diagnose(const analysis::TableAnalysis& analysis, const Invocation& invocation) {
  const TableMetadata& metadata = analysis.metadata();
  const plan::Compaction compaction = plan::plan_compaction(analysis);
  Diagnosis diagnosis{.name = analysis.table.name,
                      .uuid = metadata.uuid,
                      .location = metadata.location,
                      .metadata_location = analysis.table.metadata_location,
                      .format_version = metadata.format_version,
                      .snapshot_id = metadata.id_text(analysis.snapshot_id),
                      .specs = analysis.stats.specs,
                      .default_spec_id = metadata.default_spec_id,
                      .partition_table = analysis.stats.partitions,
                      .thresholds = analysis.thresholds,
                      .inventory = make_inventory(analysis),
                      .file_sizes = bucket_file_sizes(analysis.stats),
                      .partitions = examine_partitions(analysis, compaction),
                      .clustering = examine_clustering(analysis),
                      .commits = examine_commits(analysis, compaction),
                      .deletes = examine_deletes(analysis),
                      .manifests = examine_manifests(analysis),
                      .storage = examine_storage(analysis),
                      .cursors = table::read_cursors(metadata)};
  diagnosis.findings = apply_rules({analysis, diagnosis, compaction, invocation});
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

}  // namespace icekeel::diagnosis
