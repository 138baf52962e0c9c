#include "engine/changes/alter.h"

#include "cli/confirm.h"
#include "cli/run_change.h"

namespace icekeel::cli {
namespace {

struct AlterFlags {
  std::string table;
  /// In the order typed.
  std::vector<edit::Alteration> alterations;
  bool rewrites = false;
  bool is_sink_stopped = false;
};

/// --yes does not answer this question, since scripts pass it to every command.
bool ask_if_sink_stopped(Session& session) {
  session.defer_interrupts(false);
  const bool is_stopped =
      can_ask() && ask_to_go_ahead(session,
                                   "A sink upserts into this table. The sink must be stopped, and stay "
                                   "stopped until this command ends.\n");
  session.defer_interrupts();
  return is_stopped;
}

void run_alter(const AlterFlags& options, Session& session) {
  if (options.is_sink_stopped && !options.rewrites)
    throw Error(ErrorKind::usage, "--sink-stopped needs --rewrite",
                "Only --rewrite moves the rows to the new spec.");
  if (options.alterations.empty() && !options.rewrites)
    throw Error(ErrorKind::usage, "no change was asked for", "`icekeel alter --help` lists them.");
  const engine::AlterRequest request{options.table, options.alterations, options.rewrites,
                                     [&] { return options.is_sink_stopped || ask_if_sink_stopped(session); }};
  report_change(session, engine::alter_definition(session.engine(), request, approver_of(session)));
}

Runner declare_alter(Flags& flags) {
  auto options = std::make_shared<AlterFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  for (const edit::AlterationSyntax& syntax : edit::alteration_syntaxes()) {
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
  return [options](Session& session) { run_alter(*options, session); };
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

}  // namespace icekeel::cli
