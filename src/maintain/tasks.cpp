#include "maintain/tasks.h"

#include "base/hash.h"
#include "base/json/stored.h"
#include "maintain/compact/compact.h"
#include "maintain/executor.h"

namespace icekeel::maintain {
namespace {

constexpr StoredFormat task_format{"icekeel-task", 1};
constexpr StoredFormat task_result_format{"icekeel-task-result", 1};

std::string checksum_of(Json result) {
  result.erase("checksum");
  return to_hex(hash128(to_text(result)));
}

}  // namespace

std::vector<Json> split_step(const plan::Step& step, const table::Table& table, const plan::SavedPlan& whole,
                             std::int64_t task_bytes) {
  constexpr std::int64_t max_files = 10'000;
  plan::Step empty = step;
  empty.partitions.clear();
  std::vector<plan::Step> parts;
  table::Tally filled;
  for (const plan::StepPartition& partition : step.partitions) {
    for (const auto& files : partition.file_groups) {
      if (parts.empty() || filled.bytes >= task_bytes || filled.files >= max_files) {
        parts.push_back(empty);
        filled = {};
      }
      const std::int64_t bytes = partition.bytes_read / std::ssize(partition.file_groups);
      parts.back().partitions.push_back({.spec_id = partition.spec_id,
                                         .key = partition.key,
                                         .files_removed = std::ssize(files),
                                         .bytes_read = bytes,
                                         .file_groups = {files}});
      filled += {std::ssize(files), bytes};
    }
  }
  std::vector<Json> tasks;
  for (plan::Step& part : parts) {
    tasks.push_back(start_stored_json(task_format));
    tasks.back().update(
        {{"plan_id", whole.id},
         {"metadata_location", table.metadata_location},
         {"part", Json::parse(plan::format_saved_plan({.steps = {std::move(part)}}, whole.origin))}});
  }
  return tasks;
}

Task parse_task(std::string_view text) {
  const Json json = parse_stored_json(text, task_format);
  Task task{text_at(json, "plan_id"), text_at(json, "metadata_location"),
            plan::parse_saved_plan(to_text(object_at(json, "part")))};
  const std::vector<plan::Step>& steps = task.part.plan.steps;
  if (steps.size() != 1 || steps.front().action != policy::Action::compact)
    fail_invalid("it must hold one step, a compaction");
  return task;
}

Json run_task(const Task& task, const std::shared_ptr<const io::Store>& store, const RepairContext& context) {
  plan::Step step = task.part.plan.steps.front();
  const table::Table table = table::at_version({.name = step.table, .store = store, .branch = step.branch},
                                               catalog::read_metadata_file(*store, task.metadata_location));
  check_same_table(step, table);
  bind_specs(step, table.metadata);
  Json result = start_stored_json(task_result_format);
  result.update({{"plan_id", task.plan_id},
                 {"table_uuid", or_null(step.table_uuid)},
                 {"location", step.location},
                 {"metadata_location", task.metadata_location},
                 {"groups", rewrite_for_task(step, table, context)}});
  result["checksum"] = checksum_of(result);
  return result;
}

Json parse_task_result(std::string_view text, const std::string& plan_id) {
  Json result = parse_stored_json(text, task_result_format);
  if (text_at(result, "checksum") != checksum_of(result))
    fail_invalid("it was changed after its worker wrote it");
  if (text_at(result, "plan_id") != plan_id) fail_invalid("it is the result of another plan's task");
  for (const char* key : {"location", "metadata_location"}) text_at(result, key);
  return result;
}

}  // namespace icekeel::maintain
