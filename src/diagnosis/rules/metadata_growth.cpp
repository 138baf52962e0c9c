#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "format/table_properties.h"

namespace icekeel::diagnosis {
namespace {

void find_large_metadata(const RuleInput& input, Findings& findings) {
  const std::int64_t bytes = input.diagnosis.manifests.metadata_bytes;
  const std::int64_t limit = input.analysis.thresholds.large_metadata_bytes;
  if (bytes < limit) return;
  const TableMetadata& metadata = input.analysis.metadata();
  const std::optional<plan::Expiry>& expiry = input.diagnosis.storage.expiry;
  const std::int64_t expirable = expiry ? expiry->snapshots_removed : 0;
  findings.push_back(
      {"large-metadata",
       bytes / 8 >= limit ? Severity::high : Severity::medium,
       fmt::format("The metadata file is {}, with {} and {}.", format_bytes(bytes),
                   counted(std::ssize(metadata.snapshots), "snapshot"),
                   counted(std::ssize(metadata.schemas), "schema")),
       "Every query reads the metadata file, and every commit rewrites it. " +
           (expirable > 0 ? fmt::format("Expiry would remove {}.", counted(expirable, "snapshot"))
                          : "The table's retention keeps every snapshot: shorten it, commit less often, or "
                            "compress the file."),
       {{"metadata_bytes", bytes},
        {"snapshots", metadata.snapshots.size()},
        {"schemas", metadata.schemas.size()}},
       expirable > 0 ? plan_command(input, "expire")
                     : set_property_command(input, table_property::metadata_codec.key, "gzip")});
}

void find_metadata_pileup(const RuleInput& input, Findings& findings) {
  constexpr std::string_view key = table_property::delete_after_commit.key;
  const ManifestsSection& manifests = input.diagnosis.manifests;
  const bool log_is_full = manifests.metadata_log_entries >=
                           std::max<std::int64_t>(input.analysis.thresholds.metadata_log_entries, 1);
  if (!log_is_full || table_property::delete_after_commit.read(input.analysis.metadata().properties)) return;
  findings.push_back(
      {"metadata-pileup",
       Severity::low,
       fmt::format("The metadata log is full, at {} ({}), and older metadata files are never deleted.",
                   counted(manifests.metadata_log_entries, "file"),
                   format_bytes(manifests.metadata_log_bytes)),
       "Each commit leaves one more untracked metadata file. Have writers delete old metadata files after "
       "each commit; `icekeel orphans` finds those already left.",
       {{"metadata_log_entries", manifests.metadata_log_entries},
        {"metadata_log_bytes", manifests.metadata_log_bytes}},
       set_property_command(input, key, "true")});
}

}  // namespace

void find_metadata_growth(const RuleInput& input, Findings& findings) {
  find_large_metadata(input, findings);
  find_metadata_pileup(input, findings);
}

}  // namespace icekeel::diagnosis
