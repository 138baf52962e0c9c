#include "cli/run_plan.h"
#include "engine/saved_plans.h"
#include "engine/tasks.h"

namespace icekeel::cli {
namespace {

struct ApplyFlags {
  std::string file;
  std::string results;
  RunFlags run;
};

void run_apply(const ApplyFlags& flags, Session& session) {
  plan::SavedPlan saved = engine::read_saved_plan(flags.file);
  engine::ApplyOptions options = flags.run.options("apply");
  if (!flags.results.empty()) options.task_results = engine::read_task_results(flags.results, saved.id);
  engine::PreparedPlan prepared =
      engine::prepare_saved_plan(session.engine(), std::move(saved), options.disposal());
  run_plan(session, std::move(prepared), std::move(options), flags.run.top);
}

Runner declare_apply(Flags& flags) {
  auto apply = std::make_shared<ApplyFlags>();
  flags.argument("FILE", apply->file, /*required=*/true, "A plan from `icekeel plan --out`");
  flags.text("--results", "FILE", apply->results,
             "Commit the results that `worker` printed, one line per task, and run the remaining work here");
  apply->run.declare(flags);
  apply->run.declare_quarantine(flags);
  return [apply](Session& session) { run_apply(*apply, session); };
}

}  // namespace

Command apply_command() {
  return {"apply", "Run a saved plan, skipping any work that has gone stale",
          "  icekeel plan -c prod --out tonight.json\n"
          "  icekeel apply tonight.json --max-duration 2h --yes",
          declare_apply};
}

}  // namespace icekeel::cli
