#include <iostream>

#include "base/json/json.h"
#include "base/next_step.h"
#include "cli/command.h"
#include "engine/saved_plans.h"
#include "engine/tasks.h"
#include "io/local_store.h"

namespace icekeel::cli {
namespace {

struct WorkerFlags {
  std::string file;
  bool splits = false;
  std::optional<std::int64_t> task_bytes;
};

void print_tasks(const WorkerFlags& flags, Session& session) {
  Json tasks = Json::array();
  const auto take = [&](Json task) {
    session.wants_json() ? tasks.push_back(std::move(task)) : session.streams().print(to_text(task) + "\n");
  };
  session.report_all(engine::split_plan(session.engine(), engine::read_saved_plan(flags.file),
                                        flags.task_bytes.value_or(4 * gib), take));
  if (session.wants_json()) session.finish_json({{"tasks", std::move(tasks)}});
}

void run_worker(const WorkerFlags& flags, Session& session) {
  if (flags.splits) return print_tasks(flags, session);
  if (flags.task_bytes) throw Error(ErrorKind::usage, "--task-size is for --split");
  if (session.is_dry_run())
    throw Error(ErrorKind::usage, "--dry-run: a task only writes files",
                "Try `icekeel apply --dry-run` on its plan.");
  const maintain::Task task = in_file("task", flags.file, [&] {
    const std::string text = flags.file == "-" ? std::string(std::istreambuf_iterator(std::cin), {})
                                               : io::make_local_store()->read(flags.file, gib);
    return with_next_step(ErrorKind::invalid,
                          "Give it one line of what `icekeel worker --split PLAN` prints.",
                          [&] { return maintain::parse_task(text); });
  });
  session.defer_interrupts();
  const Json result = engine::run_worker_task(session.engine(), task);
  session.wants_json() ? session.finish_json({{"result", result}})
                       : session.streams().print(to_text(result) + "\n");
}

Runner declare_worker(Flags& flags) {
  auto options = std::make_shared<WorkerFlags>();
  flags.argument("FILE", options->file, /*required=*/true,
                 "One task, or - for standard input. With --split, a saved plan");
  flags.toggle("--split", options->splits, "Print the tasks of a plan's compactions, one to a line");
  flags.size("--task-size", options->task_bytes, "About how much each task reads. Default: 4GiB");
  return [options](Session& session) { run_worker(*options, session); };
}

}  // namespace

Command worker_command() {
  return {"worker", "Rewrite and verify one task of a plan, for `apply --results` to commit",
          "  icekeel worker --split plan.json > tasks.jsonl\n"
          "  head -1 tasks.jsonl | icekeel worker - >> results.jsonl\n"
          "  icekeel apply plan.json --results results.jsonl --yes",
          declare_worker};
}

}  // namespace icekeel::cli
