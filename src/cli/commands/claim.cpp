#include "base/interrupt.h"
#include "cli/changing.h"
#include "table/ownership/ownership.h"
#include "table/select.h"

namespace icekeel {
namespace {

ExitStatus run_claim(const std::string& argument, Session& session) {
  const Table table = load_table(select_named_table(session.access(), argument), session.access());
  check_committable(table);
  const std::vector<OtherOwner> others = examine_ownership(table).others;
  Intent intent{.table = table.name, .action = "claim"};
  if (others.empty()) return report_done(session, intent);
  for (const OtherOwner& owner : others) intent.effects.push_back("disregard that " + owner.reason);
  intent.effects.emplace_back(
      "let repairs rewrite and delete its files, which breaks whatever else still uses them");
  if (const auto status = stop_unless_confirmed(session, intent)) return *status;
  const InterruptGuard guard;
  claim_table(table, others);
  return report_done(session, intent);
}

Runner declare_claim(Flags& flags) {
  auto table = std::make_shared<std::string>();
  flags.argument("TABLE", *table, /*required=*/true, "db.table, or the path of a table's folder");
  return [table](Session& session) { return run_claim(*table, session); };
}

}  // namespace

Command claim_command() {
  return {"claim", "Say that a table has left another format or catalog for good",
          "  icekeel claim db.events -c prod --dry-run\n"
          "  icekeel claim db.events -c prod",
          declare_claim};
}

}  // namespace icekeel
