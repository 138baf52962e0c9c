#include <memory>

#include "cli/run_plan.h"
#include "policy/retention.h"

namespace icekeel::cli {
namespace {

struct ExpireRowsFlags {
  RepairFlags repair;
  std::string column;
  std::string older_than;
  bool is_exact = false;
  std::string max_share;
};

void run_expire_rows_command(const ExpireRowsFlags& flags, Session& session) {
  if (flags.column.empty() != flags.older_than.empty()) {
    throw Error(ErrorKind::usage, "--column and --older-than go together",
                "Give both; or neither, to use the policy's keep-rows.");
  }
  if (policy::is_in_minutes(flags.older_than))
    throw Error(ErrorKind::usage,
                fmt::format("--older-than: '{}' would be minutes, not months", flags.older_than),
                "Give days or hours, such as 180d.");
  if (const auto instant = parse_instant(flags.older_than); instant && instant->epoch_ms() > session.now_ms())
    throw Error(ErrorKind::usage, fmt::format("--older-than: {} is in the future", flags.older_than),
                "Give a time that has passed, or an age such as 90d.");
  policy::AnalysisOptions options = flags.repair.analysis.options(session.now_ms());
  policy::RepairLimits& limits = options.limits;
  limits.expires_rows_exactly = flags.is_exact;
  if (!flags.column.empty())
    limits.keep_rows = {flags.column, parse_older_than(flags.older_than, session.now_ms())};
  if (!flags.max_share.empty()) {
    limits.max_expired_share = policy::parse_share(flags.max_share);
    if (!limits.max_expired_share) {
      throw Error(ErrorKind::usage, fmt::format("--max-share: '{}' is not valid", flags.max_share),
                  "It takes a share of the table, such as 0.5 or 50%.");
    }
  } else if (limits.keep_rows || (!session.is_confirmed() && !session.is_dry_run())) {
    // A person has stated this very cut, as for a `delete`, or sees its forecast and is asked.
    limits.max_expired_share = 1;
  }
  run_single_repair(session, policy::Action::expire_rows, flags.repair, std::move(options));
}

Runner declare_expire_rows(Flags& flags) {
  auto own = std::make_shared<ExpireRowsFlags>();
  own->repair.declare(flags);
  flags.text("--column", "NAME", own->column,
             "The date or timestamp that ages a row. Default: the policy's keep-rows");
  flags.text("--older-than", "AGE", own->older_than,
             "Drop the rows that are older than this age or timestamp");
  flags.toggle("--exact", own->is_exact, "Also take old rows out of the files that have newer ones");
  flags.text("--max-share", "SHARE", own->max_share,
             "Refuse to drop more than this share of the table's rows. Default: with --yes and a policy's "
             "keep-rows, its max-share or 0.25; otherwise no limit");
  return [own](Session& session) { run_expire_rows_command(*own, session); };
}

}  // namespace

Command expire_rows_command() {
  return {"expire-rows", "Drop the rows that are older than a retention",
          "  icekeel expire-rows db.events --column ts --older-than 90d\n"
          "  icekeel expire-rows db.events --column ts --older-than 2025-01-01 --exact --max-share 1 --yes\n"
          "  icekeel expire-rows db.events --policy policy.yaml --dry-run",
          declare_expire_rows};
}

}  // namespace icekeel::cli
