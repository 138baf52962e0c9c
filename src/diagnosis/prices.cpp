#include "diagnosis/prices.h"

#include "io/location.h"

namespace icekeel::diagnosis {
namespace {

/// The files that a full scan opens because of the finding, and would not after its repair.
std::int64_t needless_files(const Diagnosis& diagnosis, std::string_view id) {
  const DeletesSection& deletes = diagnosis.deletes;
  if (id == "position-deletes") return deletes.all.files() - deletes.all.equality.files;
  if (id == "equality-deletes") return deletes.all.equality.files;
  if (id == "small-manifests")
    return diagnosis.inventory.manifests -
           divide_up(diagnosis.manifests.bytes, diagnosis.thresholds.target_manifest_bytes);
  std::int64_t files = 0;
  if (id != "small-files") return files;
  for (const plan::PartitionCompaction& partition : diagnosis.partitions.flagged)
    files += partition.inputs.files - partition.outputs;
  return files;
}

std::int64_t needless_bytes(const StorageSection& storage, std::string_view id) {
  if (id == "old-snapshots" && storage.expiry && storage.expiry->freed) return storage.expiry->freed->bytes();
  return id == "pinned-storage" ? storage.pinned_bytes.value_or(0) : 0;
}

}  // namespace

void price_findings(Diagnosis& diagnosis, const plan::Prices& prices) {
  if (io::local_path(diagnosis.location)) return;
  for (Finding& finding : diagnosis.findings) {
    if (const std::int64_t requests = needless_files(diagnosis, finding.id) * plan::requests_per_file;
        requests > 0) {
      finding.cost = fmt::format("This costs each full scan about {} more, or {} for every 1,000 scans.",
                                 counted(requests, "request"),
                                 plan::format_dollars(static_cast<double>(requests) * prices.thousand_reads));
    } else if (const std::int64_t bytes = needless_bytes(diagnosis.storage, finding.id); bytes > 0) {
      finding.cost = fmt::format("Storing these {} costs {} a month.", format_bytes(bytes),
                                 plan::format_dollars(plan::monthly_usd(bytes, prices)));
    }
  }
}

}  // namespace icekeel::diagnosis
