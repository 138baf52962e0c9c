#include "engine/changes/alter.h"

#include "base/cancellation.h"
#include "edit/alter/alter.h"
#include "maintain/compact/spec_rewrite.h"

namespace icekeel::engine {
namespace {

ChangeResult alter_and_rewrite(const Engine& engine, const table::Table& table, const edit::AlterPlan& plan,
                               const AlterRequest& request, const Approver& approve) {
  maintain::SpecRewrite rewrite(table, plan, engine.resources());
  const table::Tally files = rewrite.files();
  ChangeSummary change{.table = table.name,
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
  change.is_destructive = files.files > 0;
  if (!may_proceed(engine, change, approve)) return {change};
  if (rewrite.is_upserted() && !request.is_sink_stopped()) {
    throw Error(ErrorKind::usage,
                "nothing changed: the table is upserted, and its sink must be stopped first",
                "Stop the sink with a savepoint, then pass --sink-stopped.");
  }
  return committed(engine, change, rewrite.commit());
}

}  // namespace

ChangeResult alter_definition(const Engine& engine, const AlterRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, request.table);
  edit::AlterPlan plan = edit::plan_alterations(table.metadata, request.alterations);
  for (const std::string& warning : plan.warnings) engine.events().warn(warning);
  if (request.rewrites) return alter_and_rewrite(engine, table, plan, request, approve);
  edit::check_spec_may_change(table, plan);
  const ChangeSummary change{.table = table.name, .action = "alter", .effects = std::move(plan.effects)};
  return commit_if_approved(engine, change, approve, [&] {
    return edit::alter_table(table, request.alterations, engine.resources());
  });
}

}  // namespace icekeel::engine
