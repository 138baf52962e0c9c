#include <algorithm>
#include <map>

#include "maintain/compact/deletes/delete_rewrite.h"

namespace icekeel::maintain {
namespace {

enum class Phase : std::uint8_t { merge, convert };

/// Selects the delete files that one phase of a step rewrites.
class Choice {
 public:
  Choice(const plan::Step& step, const table::Table& table, Phase phase)
      : step_(step), table_(table), phase_(phase) {
    for (const plan::StepPartition& partition : step.partitions) {
      partitions_[{partition.spec_id, partition.key}] = &partition;
      const PartitionSpec* spec = table.metadata.find_spec(partition.spec_id);
      takes_global_deletes_ |=
          partition.has_equality_deletes && (spec == nullptr || spec->is_unpartitioned());
    }
  }

  bool wants(const table::ScanTask& task) const {
    if (phase_ == Phase::convert && takes_global_deletes_ && !task.deletes.global_equality.empty())
      return true;
    return task.deletes.size() > 0 && partition_of(task.data) != nullptr;
  }

  DeleteRewrite choose(const HeadFiles& head) const {
    std::vector<bool> is_live = head.needed_by_others;
    for (const table::ScanTask& task : head.wanted) mark_deletes(task.deletes, is_live);
    DeleteRewrite rewrite{.converts_equality = phase_ == Phase::convert};
    for (std::uint32_t index = 0; index < is_live.size(); ++index) {
      const table::PlacedFile& deletes = head.delete_file(index);
      const plan::StepPartition* partition = partition_of(deletes);
      if (partition == nullptr || head.needed_by_others[index]) continue;
      if (is_live[index] ? takes(deletes.file, *partition) : phase_ == Phase::merge)
        rewrite.removed.insert(index);
    }
    return rewrite;
  }

 private:
  const plan::StepPartition* partition_of(const table::PlacedFile& placed) const {
    const auto found = partitions_.find({placed.spec_id, placed.file.partition});
    return found == partitions_.end() ? nullptr : found->second;
  }

  bool takes(const ContentFile& file, const plan::StepPartition& partition) const {
    if (file.content == FileContent::equality_deletes)
      return phase_ == Phase::convert && partition.has_equality_deletes;
    return phase_ == Phase::merge && partition.merges_position_deletes && !file.is_deletion_vector() &&
           (table_.metadata.format_version > 2 || step_.compact.rewrites_all ||
            file.size_bytes < step_.thresholds.target_delete_file_bytes / 4 * 3);
  }

  const plan::Step& step_;
  const table::Table& table_;
  Phase phase_;
  std::map<std::pair<int, PartitionKey>, const plan::StepPartition*> partitions_;
  bool takes_global_deletes_ = false;
};

/// False if the step should stop.
bool run_phase(const plan::Step& step, const table::Table& table, Phase phase, const RepairContext& context,
               StepResult& result) {
  const Choice choice(step, table, phase);
  HeadFiles head(table, table.head(), context.resources, std::bind_front(&Choice::wants, &choice));
  if (!result.actual.delete_files) result.actual.delete_files = {{head.reader.planner.delete_files()}};
  DeleteRewrite rewrite = choice.choose(head);
  return rewrite.removed.empty() || rewrite_deletes(table, head, std::move(rewrite), context, result);
}

}  // namespace

StepResult run_compact_deletes(const plan::Step& step, const table::Table& table,
                               const RepairContext& context) {
  StepResult result;
  const bool converts = std::ranges::any_of(step.partitions, &plan::StepPartition::has_equality_deletes);
  if (run_phase(step, table, Phase::merge, context, result) && converts && !context.is_out_of_time()) {
    try {
      const table::Table current = table::reload(table);
      if (current.metadata.uuid != table.metadata.uuid)
        fail_invalid("the table was replaced by another table");
      run_phase(step, current, Phase::convert, context, result);
    } catch (const Error& error) {
      if (result.snapshot_ids.empty()) throw;
      result.status = StepStatus::failed;
      result.reason = error.what();
      result.failure = error;
    }
  }
  if (result.status == StepStatus::done && result.snapshot_ids.empty()) {
    result.status = StepStatus::skipped;
    result.reason = context.is_out_of_time() ? "the time ran out"
                                             : "its deletes have left the table since it was planned";
  }
  return result;
}

}  // namespace icekeel::maintain
