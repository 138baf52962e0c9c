#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_missed_rows(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  if (!analysis.last_upsert) return;
  const TableMetadata& metadata = analysis.metadata();
  const table::LastUpsert after_restart{metadata.default_spec_id};
  table::Tally missed;
  table::Tally missed_now;
  for (const analysis::PartitionStats& partition : analysis.stats.partitions) {
    const bool is_missed_now = !table::reaches_spec(metadata, *analysis.last_upsert, partition.spec_id);
    if (is_missed_now) missed_now += partition.data;
    if (is_missed_now || !table::reaches_spec(metadata, after_restart, partition.spec_id))
      missed += partition.data;
  }
  if (missed.files == 0) return;
  findings.push_back(
      {"upserts-miss-rows",
       Severity::high,
       fmt::format("The deletes of an upserting sink {} the rows of {}.",
                   missed_now.files > 0 ? "miss" : "will, once it restarts, miss",
                   counted(missed.files, "data file")),
       fmt::format(
           "An equality delete applies only within its own partition spec, so each upsert of such a row "
           "duplicates it. The sink last wrote under spec {}, and switches to the current one, {}, when it "
           "starts. Stop the sink with a savepoint, move every row with `icekeel alter --rewrite`, and "
           "restart the sink.{}",
           analysis.last_upsert->spec_id, metadata.default_spec_id,
           missed_now.files > 0 ? " A key that is already duplicated stays so until its next upsert." : ""),
       {{"data_files", missed.files},
        {"records", missed.records},
        {"data_files_missed_now", missed_now.files},
        {"sink_spec_id", analysis.last_upsert->spec_id},
        {"current_spec_id", metadata.default_spec_id}},
       table_command(input, "alter", {"--rewrite"})});
}

}  // namespace icekeel::diagnosis
