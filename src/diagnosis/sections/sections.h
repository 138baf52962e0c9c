#pragma once

#include "diagnosis/diagnosis.h"

namespace icekeel::diagnosis {

Inventory make_inventory(const analysis::TableAnalysis& analysis);
std::vector<SizeBucket> bucket_file_sizes(const analysis::ManifestStats& stats);
PartitionsSection examine_partitions(const analysis::TableAnalysis& analysis,
                                     const plan::Compaction& compaction);
std::optional<ClusteringSection> examine_clustering(const analysis::TableAnalysis& analysis);
CommitsSection examine_commits(const analysis::TableAnalysis& analysis, const plan::Compaction& compaction);
DeletesSection examine_deletes(const analysis::TableAnalysis& analysis);
ManifestsSection examine_manifests(const analysis::TableAnalysis& analysis);
StorageSection examine_storage(const analysis::TableAnalysis& analysis);

}  // namespace icekeel::diagnosis
