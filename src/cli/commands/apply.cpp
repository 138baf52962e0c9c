#include "base/advising.h"
#include "base/text.h"
#include "cli/applying.h"
#include "io/local_store.h"
#include "repair/tasks.h"

namespace icekeel {
namespace {

struct ApplyFlags {
  std::string file;
  std::string results;
  RunFlags run;
};

std::vector<Json> read_task_results(const std::string& path, const std::string& plan_id) {
  std::vector<Json> results;
  in_file("--results", path, [&] {
    for (int number = 1; const std::string& line : split(make_local_store()->read(path, 4 * gib), '\n')) {
      with_context(fmt::format("line {}", number++), [&] {
        if (trim(line).empty()) return;
        results.push_back(advising(ErrorKind::invalid,
                                   "Take that line out: `apply` does itself the work that has no result.",
                                   [&] { return parse_task_result(line, plan_id); }));
      });
    }
  });
  return results;
}

ExitStatus run_apply(const ApplyFlags& flags, Session& session) {
  SavedPlan saved = read_saved_plan(flags.file);
  RunFlags run = flags.run;
  if (!flags.results.empty()) run.task_results = read_task_results(flags.results, saved.id);
  return run_plan(session, prepare_saved_plan(session, std::move(saved), run), run);
}

Runner declare_apply(Flags& flags) {
  auto apply = std::make_shared<ApplyFlags>();
  flags.argument("FILE", apply->file, /*required=*/true, "A plan from `icekeel plan --out`");
  flags.text("--results", "FILE", apply->results,
             "Commit what `worker` printed, a line for each task; and do the rest here");
  apply->run.declare(flags);
  apply->run.declare_quarantine(flags);
  return [apply](Session& session) { return run_apply(*apply, session); };
}

}  // namespace

Command apply_command() {
  return {"apply", "Carry out a saved plan, skipping what has gone stale",
          "  icekeel plan -c prod --out tonight.json\n"
          "  icekeel apply tonight.json --max-duration 2h --yes",
          declare_apply};
}

}  // namespace icekeel
