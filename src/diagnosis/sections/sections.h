#pragma once

#include "diagnosis/diagnosis.h"

namespace icekeel {

Inventory take_inventory(const TableAnalysis& analysis);
std::vector<SizeBucket> bucket_file_sizes(const ManifestStats& stats);
PartitionsSection examine_partitions(const TableAnalysis& analysis, const Compaction& compaction);
CommitsSection examine_commits(const TableAnalysis& analysis, const Compaction& compaction);
DeletesSection examine_deletes(const TableAnalysis& analysis);
ManifestsSection examine_manifests(const TableAnalysis& analysis);
StorageSection examine_storage(const TableAnalysis& analysis);

}  // namespace icekeel
