#include "base/text.h"
#include "cli/run_plan.h"

namespace icekeel::cli {
namespace {

struct ExpireFlags {
  RepairFlags repair;
  std::string older_than;
  std::optional<std::int64_t> retain_last;
  std::vector<std::string> released;
  bool cleans_metadata = false;
};

void run_expire_command(const ExpireFlags& flags, Session& session) {
  policy::AnalysisOptions options = flags.repair.analysis.options(session.now_ms());
  if (!flags.older_than.empty())
    options.limits.max_snapshot_age_ms = {parse_older_than(flags.older_than, session.now_ms()),
                                          "--older-than"};
  if (flags.retain_last)
    options.limits.min_snapshots = {std::min(*flags.retain_last, limits::magnitude), "--retain-last"};
  if (flags.cleans_metadata) options.limits.cleans_metadata = true;
  for (const std::string& text : flags.released) {
    const auto id = parse_integer(text);
    if (!id) {
      throw Error(ErrorKind::usage, fmt::format("--release: '{}' is not a snapshot id", text),
                  "`icekeel doctor` gives the ids of the snapshots that are held.");
    }
    options.limits.released.insert(*id);
  }
  run_single_repair(session, policy::Action::expire, flags.repair, std::move(options));
}

Runner declare_expire(Flags& flags) {
  auto expire = std::make_shared<ExpireFlags>();
  expire->repair.declare(flags);
  flags.text("--older-than", "AGE", expire->older_than,
             "Expire snapshots older than this age or timestamp. Default: the table's retention, or 5d");
  flags.count("--retain-last", 1, expire->retain_last,
              "Snapshots to keep on each branch, whatever their age. Default: the table's setting, or 1");
  flags.list(
      "--release", "SNAPSHOTS", expire->released,
      "Let these snapshots expire, though they are staged writes or the last commits of streaming writers");
  flags.toggle("--clean-expired-metadata", expire->cleans_metadata,
               "Also drop the schemas and partition specs that nothing uses");
  expire->repair.run.declare_quarantine(flags);
  return [expire](Session& session) { run_expire_command(*expire, session); };
}

}  // namespace

Command expire_command() {
  return {"expire", "Expire old snapshots, and remove the files that only they use",
          "  icekeel expire db.events\n"
          "  icekeel expire db.events --older-than 7d --retain-last 10\n"
          "  icekeel expire -c prod --all --older-than 2026-01-31 --dry-run",
          declare_expire};
}

}  // namespace icekeel::cli
