#include "cli/applying.h"
#include "io/local_store.h"

namespace icekeel {
namespace {

struct ApplyFlags {
  std::string file;
  RunFlags run;
};

SavedPlan read_plan(const std::string& path) {
  try {
    return in_file("plan", path, [&] { return parse_saved_plan(make_local_store()->read(path, gib)); });
  } catch (Error& error) {
    if (error.next_step().empty()) error.set_next_step("`icekeel plan --out FILE` writes a plan to apply.");
    throw;
  }
}

ExitStatus run_apply(const ApplyFlags& flags, Session& session) {
  return run_plan(session, prepare_saved_plan(session, read_plan(flags.file), flags.run), flags.run);
}

Runner declare_apply(Flags& flags) {
  auto apply = std::make_shared<ApplyFlags>();
  flags.argument("FILE", apply->file, /*required=*/true, "A plan from `icekeel plan --out`");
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
