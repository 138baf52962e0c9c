#include "edit/alter/alter.h"

#include "base/interrupt.h"
#include "cli/changing.h"

namespace icekeel {
namespace {

struct AlterFlags {
  std::string table;
  /// In the order typed.
  std::vector<Alteration> alterations;
};

ExitStatus run_alter(const AlterFlags& options, Session& session) {
  if (options.alterations.empty())
    throw Error(ErrorKind::usage, "no change was asked for", "`icekeel alter --help` lists them.");
  const Table table = load_table_to_change(session, options.table);
  AlterPlan plan = plan_alterations(table.metadata, options.alterations);
  for (const std::string& warning : plan.warnings) session.access().events.warn(warning);
  const Intent change{.table = table.name, .action = "alter", .effects = std::move(plan.effects)};
  if (const auto status = stop_if_dry_run(session, change)) return *status;
  const InterruptGuard guard;
  return report_commit(session, change, alter_table(table, options.alterations, commit_context(session)));
}

Runner declare_alter(Flags& flags) {
  auto options = std::make_shared<AlterFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  for (const AlterationSyntax& syntax : alteration_syntaxes()) {
    const std::string flag = fmt::format("--{}", syntax.name);
    const auto add = [options, flag, parse = syntax.parse](const std::string& text) {
      options->alterations.append_range(with_context(flag, [&] { return parse(text); }));
    };
    flags.each(flag, std::string(syntax.value), add, std::string(syntax.summary));
  }
  return [options](Session& session) { return run_alter(*options, session); };
}

}  // namespace

Command alter_command() {
  return {
      "alter", "Change a table's columns, partitioning, sort order or properties, in one commit",
      "  icekeel alter db.events --add-column \"address.zip string after city\" --drop-column legacy\n"
      "  icekeel alter db.events --rename-column \"ts to event_time\" --widen-column \"clicks bigint\"\n"
      "  icekeel alter db.events --drop-partition-field \"hours(ts)\" --add-partition-field \"days(ts)\"\n"
      "  icekeel alter db.events --sort-by \"user_id, ts desc\" --property owner=growth --dry-run",
      declare_alter};
}

}  // namespace icekeel
