#include "base/interrupt.h"
#include "cli/changing.h"

namespace icekeel {
namespace {

struct RenameFlags {
  std::string table;
  std::string new_name;
};

ExitStatus run_rename(const RenameFlags& options, Session& session) {
  const TableSource source = find_catalog_table(session, options.table);
  const Catalog& catalog = *source.catalog;
  catalog.check_can(NameChange::rename);
  TableId to = parse_table_id(options.new_name);
  if (to.space.empty()) to.space = source.name.id.space;
  check_new_name(to);
  if (catalog.has_table(to)) throw_name_taken(catalog, to);

  const Intent change{
      .table = source.name,
      .action = "rename",
      .effects = {fmt::format("rename it to {}, and leave its files where they are", to_string(to))},
      .details = {{"new_name", to_string(to)}}};
  if (const auto status = stop_if_dry_run(session, change)) return *status;
  const InterruptGuard guard;
  catalog.rename_table(source.name.id, to);
  return report_done(session, change);
}

Runner declare_rename(Flags& flags) {
  auto options = std::make_shared<RenameFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table");
  flags.argument("NEW_NAME", options->new_name, /*required=*/true,
                 "db.table, or a bare name to stay in the same namespace");
  return [options](Session& session) { return run_rename(*options, session); };
}

}  // namespace

Command rename_command() {
  return {"rename", "Rename a table, or move it to another namespace",
          "  icekeel rename db.events db.events_old -c prod\n"
          "  icekeel rename staging.orders sales.orders",
          declare_rename};
}

}  // namespace icekeel
