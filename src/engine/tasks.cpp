#include "engine/tasks.h"

#include "base/cancellation.h"
#include "base/next_step.h"
#include "base/text.h"
#include "engine/saved_plans.h"
#include "io/local_store.h"
#include "base/json/json.h"

namespace icekeel {

std::vector<TableFailure> split_plan(const Engine& engine, const SavedPlan& saved, std::int64_t task_bytes, const std::function<void(Json)>& take) {
  const StopScope stop(engine.stop_token());
  PreparedPlan prepared = prepare_saved_plan(engine, saved);
  for (const Step& step : prepared.plan.steps) {
    if (step.action != Action::compact) continue;
    try {
      const Table table = prepared.load(step);
      check_writable(table);
      for (Json& task : split_step(step, table, saved, task_bytes)) take(std::move(task));
    } catch (const Error& error) {
      check_cancelled();
      prepared.failures.push_back({step.table, error});
    }
  }
  return std::move(prepared.failures);
}

Json run_worker_task(const Engine& engine, const Task& task) {
  const StopScope stop(engine.stop_token());
  check_same_remaps(task.part.origin, engine.access());
  return run_task(task, recorded_files_store(engine.access()), {.resources = engine.resources()});
}

std::vector<Json> read_task_results(const std::string& path, const std::string& plan_id) {
  std::vector<Json> results;
  in_file("--results", path, [&] {
    for (int number = 1; const std::string& line : split(make_local_store()->read(path, 4 * gib), '\n')) {
      with_context(fmt::format("line {}", number++), [&] {
        if (trim(line).empty()) return;
        results.push_back(with_next_step(ErrorKind::invalid,
                                   "Take that line out: `apply` does itself the work that has no result.",
                                   [&] { return parse_task_result(line, plan_id); }));
      });
    }
  });
  return results;
}

}  // namespace icekeel
