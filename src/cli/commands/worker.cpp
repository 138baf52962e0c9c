#include <iostream>
#include <iterator>

#include "base/advising.h"
#include "base/interrupt.h"
#include "cli/applying.h"
#include "cli/row_output.h"
#include "io/local_store.h"
#include "repair/tasks.h"

namespace icekeel {
namespace {

struct WorkerFlags {
  std::string file;
  bool splits = false;
  std::optional<std::int64_t> task_bytes;
};

ExitStatus print_tasks(const WorkerFlags& flags, Session& session) {
  const SavedPlan saved = read_saved_plan(flags.file);
  const PlanRun run = prepare_saved_plan(session, saved, {});
  Json tasks = Json::array();
  for (const Step& step : run.plan.steps) {
    if (step.action != Action::compact) continue;
    try {
      const Table table = run.load(step);
      check_writable(table);
      for (Json& task : split_step(step, table, saved, flags.task_bytes.value_or(4 * gib)))
        session.wants_json() ? tasks.push_back(std::move(task))
                             : session.streams().print(to_text(task) + "\n");
    } catch (const Error& error) {
      session.report({step.table, error});
    }
  }
  if (session.wants_json()) session.finish_json({{"tasks", std::move(tasks)}});
  return session.has_failures() ? ExitStatus::failed : ExitStatus::done;
}

ExitStatus run_worker(const WorkerFlags& flags, Session& session) {
  if (flags.splits) return print_tasks(flags, session);
  if (flags.task_bytes) throw Error(ErrorKind::usage, "--task-size is for --split");
  if (session.is_dry_run())
    throw Error(ErrorKind::usage, "--dry-run: a task only writes files",
                "Try `icekeel apply --dry-run` on its plan.");
  const Task task = in_file("task", flags.file, [&] {
    const std::string text = flags.file == "-" ? std::string(std::istreambuf_iterator(std::cin), {})
                                               : make_local_store()->read(flags.file, gib);
    return advising(ErrorKind::invalid, "Give it one line of what `icekeel worker --split PLAN` prints.",
                    [&] { return parse_task(text); });
  });
  check_same_remaps(task.part.origin, session.access());
  const InterruptGuard guard;
  const Json result =
      run_task(task, recorded_files_store(session.access()), {.resources = row_resources(session)});
  session.wants_json() ? session.finish_json({{"result", result}})
                       : session.streams().print(to_text(result) + "\n");
  return ExitStatus::done;
}

Runner declare_worker(Flags& flags) {
  auto options = std::make_shared<WorkerFlags>();
  flags.argument("FILE", options->file, /*required=*/true,
                 "One task, or - for standard input. With --split, a saved plan");
  flags.toggle("--split", options->splits, "Print the tasks of a plan's compactions, one to a line");
  flags.size("--task-size", options->task_bytes, "About how much each task reads. Default: 4GiB");
  return [options](Session& session) { return run_worker(*options, session); };
}

}  // namespace

Command worker_command() {
  return {"worker", "Rewrite and prove one task of a plan, for `apply --results` to commit",
          "  icekeel worker --split plan.json > tasks.jsonl\n"
          "  head -1 tasks.jsonl | icekeel worker - >> results.jsonl\n"
          "  icekeel apply plan.json --results results.jsonl --yes",
          declare_worker};
}

}  // namespace icekeel
