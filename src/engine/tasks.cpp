#include "engine/tasks.h"

#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/next_step.h"
#include "base/text.h"
#include "engine/saved_plans.h"
#include "io/local_store.h"

namespace icekeel::engine {

std::vector<table::TableFailure> split_plan(const Engine& engine, const plan::SavedPlan& saved,
                                            std::int64_t task_bytes, const std::function<void(Json)>& take) {
  const StopScope stop(engine.stop_token());
  PreparedPlan prepared = prepare_saved_plan(engine, saved);
  for (const plan::Step& step : prepared.plan.steps) {
    if (step.action != policy::Action::compact) continue;
    try {
      const table::Table table = prepared.load(step);
      table::check_writable(table);
      for (Json& task : maintain::split_step(step, table, saved, task_bytes)) take(std::move(task));
    } catch (const Error& error) {
      check_cancelled();
      prepared.failures.push_back({step.table, error});
    }
  }
  return std::move(prepared.failures);
}

Json run_worker_task(const Engine& engine, const maintain::Task& task) {
  const StopScope stop(engine.stop_token());
  check_same_remaps(task.part.origin, engine.access());
  return maintain::run_task(task, catalog::recorded_files_store(engine.access()),
                            {.resources = engine.resources()});
}

std::vector<Json> read_task_results(const std::string& path, const std::string& plan_id) {
  std::vector<Json> results;
  in_file("--results", path, [&] {
    for (int number = 1; const std::string& line : split(io::make_local_store()->read(path, 4 * gib), '\n')) {
      with_context(fmt::format("line {}", number++), [&] {
        if (trim(line).empty()) return;
        results.push_back(with_next_step(ErrorKind::invalid,
                                         "Remove that line: `apply` runs any task that has no result.",
                                         [&] { return maintain::parse_task_result(line, plan_id); }));
      });
    }
  });
  return results;
}

}  // namespace icekeel::engine
