#include "edit/alter/alter.h"

#include "base/interrupt.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "repair/compact/spec_rewrite.h"

namespace icekeel {
namespace {

struct AlterFlags {
  std::string table;
  /// In the order typed.
  std::vector<Alteration> alterations;
  bool rewrites = false;
  bool is_sink_stopped = false;
};

/// --yes is no answer to this: scripts pass it to everything.
void confirm_sink_stopped(Session& session) {
  if (can_ask() &&
      ask_to_go_ahead(session,
                      "A sink upserts into this table. It must be stopped, and stay so until this ends.\n"))
    return;
  throw Error(ErrorKind::usage, "nothing changed: the table is upserted, and its sink must be stopped first",
              "Stop it with a savepoint, then pass --sink-stopped.");
}

ExitStatus alter_and_rewrite(const Table& table, const AlterPlan& plan, bool is_sink_stopped,
                             Session& session) {
  const RowResources resources = row_resources(session);
  SpecRewrite rewrite(table, plan, resources);
  const Tally files = rewrite.files();
  Intent change{.table = table.name,
                .action = "alter",
                .effects = plan.effects,
                .details = {{"data_files_rewritten", files.files},
                            {"bytes_read", files.bytes},
                            {"upserted", rewrite.is_upserted()}}};
  if (files.files > 0) {
    change.effects.push_back(fmt::format("rewrite {} ({}) under the partition spec: {}",
                                         counted(files.files, "data file"), format_bytes(files.bytes),
                                         describe(rewrite.spec())));
  }
  if (const auto status =
          files.files > 0 ? stop_unless_confirmed(session, change) : stop_if_dry_run(session, change))
    return *status;
  if (rewrite.is_upserted() && !is_sink_stopped) confirm_sink_stopped(session);
  const InterruptGuard guard;
  return report_commit(session, change, rewrite.commit(commit_context(session)));
}

ExitStatus run_alter(const AlterFlags& options, Session& session) {
  if (options.is_sink_stopped && !options.rewrites)
    throw Error(ErrorKind::usage, "--sink-stopped needs --rewrite",
                "Only that moves the rows to the new spec.");
  if (options.alterations.empty() && !options.rewrites)
    throw Error(ErrorKind::usage, "no change was asked for", "`icekeel alter --help` lists them.");
  const Table table = load_table_to_change(session, options.table);
  AlterPlan plan = plan_alterations(table.metadata, options.alterations);
  for (const std::string& warning : plan.warnings) session.access().events.warn(warning);
  if (options.rewrites) return alter_and_rewrite(table, plan, options.is_sink_stopped, session);
  check_spec_may_change(table, plan);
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
  flags.toggle("--rewrite", options->rewrites,
               "Move every data file to the resulting partition spec, in the same commit");
  flags.toggle("--sink-stopped", options->is_sink_stopped,
               "With --rewrite: confirm that the table's upserting sink is stopped");
  return [options](Session& session) { return run_alter(*options, session); };
}

}  // namespace

Command alter_command() {
  return {
      "alter", "Change a table's columns, partitioning, sort order or properties, in one commit",
      "  icekeel alter db.events --add-column \"address.zip string after city\" --drop-column legacy\n"
      "  icekeel alter db.events --rename-column \"ts to event_time\" --widen-column \"clicks bigint\"\n"
      "  icekeel alter db.events --drop-partition-field \"hours(ts)\" --add-partition-field \"days(ts)\"\n"
      "  icekeel alter cdc.orders --add-partition-field \"bucket(16, id)\" --rewrite --sink-stopped\n"
      "  icekeel alter db.events --sort-by \"user_id, ts desc\" --property owner=growth --dry-run",
      declare_alter};
}

}  // namespace icekeel
