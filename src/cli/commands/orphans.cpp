#include "cli/run_plan.h"

namespace icekeel::cli {
namespace {

struct OrphansFlags {
  RepairFlags repair;
  std::string older_than;
  bool unsafe_recent = false;
};

void run_orphans_command(const OrphansFlags& flags, Session& session) {
  policy::AnalysisOptions options = flags.repair.analysis.options(session.now_ms());
  if (!flags.older_than.empty())
    options.limits.orphan_min_age_ms = parse_older_than(flags.older_than, session.now_ms());
  if (options.limits.orphan_min_age_ms.value_or(day_ms) < day_ms && !flags.unsafe_recent) {
    throw Error(
        ErrorKind::usage,
        "--older-than: under one day, a running writer's files could be removed before it commits them",
        "If nothing is writing to the table, add --unsafe-recent.");
  }
  run_single_repair(session, policy::Action::orphans, flags.repair, std::move(options));
}

Runner declare_orphans(Flags& flags) {
  auto orphans = std::make_shared<OrphansFlags>();
  orphans->repair.declare(flags);
  flags.text("--older-than", "AGE", orphans->older_than,
             "Remove only files older than this age or timestamp. Default: 3d");
  flags.toggle("--unsafe-recent", orphans->unsafe_recent, "Allow an age under one day");
  flags.toggle("--include-foreign", orphans->repair.run.includes_foreign,
               "Also remove files that no Iceberg writer would have made");
  flags.text("--file-list", "FILE", orphans->repair.run.file_list,
             "Take the candidates from an S3 Inventory's manifest.json, or from CSV, JSON or Parquet with a "
             "column file_path, instead of listing the data folders");
  orphans->repair.run.declare_quarantine(flags);
  return [orphans](Session& session) { run_orphans_command(*orphans, session); };
}

}  // namespace

Command orphans_command() {
  return {
      "orphans", "Remove files in a table's folder that no snapshot uses",
      "  icekeel orphans db.events --dry-run\n"
      "  icekeel orphans db.events --older-than 7d\n"
      "  icekeel orphans -c prod --all --file-list s3://inventory/lake/daily/2026-01-31T01-00Z/manifest.json",
      declare_orphans};
}

}  // namespace icekeel::cli
