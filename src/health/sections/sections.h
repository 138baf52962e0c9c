#pragma once

#include "health/diagnosis.h"

namespace icekeel {

Inventory take_inventory(const Survey& survey);
std::vector<SizeBucket> bucket_file_sizes(const Census& census);
PartitionsSection examine_partitions(const Survey& survey, const Compaction& compaction);
CommitsSection examine_commits(const Survey& survey, const Compaction& compaction);
DeletesSection examine_deletes(const Survey& survey);
ManifestsSection examine_manifests(const Survey& survey);
StorageSection examine_storage(const Survey& survey);

}  // namespace icekeel
