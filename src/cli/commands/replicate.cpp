#include "engine/changes/replicate.h"

#include "cli/run_change.h"

namespace icekeel::cli {
namespace {

struct ReplicateFlags {
  engine::ReplicateRequest request;
  std::vector<std::string> properties;
};

void run_replicate(const ReplicateFlags& flags, Session& session) {
  engine::ReplicateRequest request = flags.request;
  replica::ReplicaDestination& destination = request.destination;
  if ((destination.catalog + destination.location + destination.name).empty())
    throw Error(ErrorKind::usage, "nothing says where the replica goes",
                "Pass --to-catalog, --location or both.");
  destination.properties = parse_assignments(flags.properties, "--to-prop");
  report_change(session, engine::replicate_table(session.engine(), request, approver_of(session)));
}

Runner declare_replicate(Flags& flags) {
  auto options = std::make_shared<ReplicateFlags>();
  engine::ReplicateRequest& request = options->request;
  flags.argument("TABLE", request.table, /*required=*/true,
                 "The source: db.table, or the path of a table's folder or metadata file");
  flags.argument("NAME", request.destination.name, /*required=*/false,
                 "The replica's name. Default: the source's name");
  flags.text("--to-catalog", "CATALOG", request.destination.catalog,
             "The replica's catalog. Without this or NAME, the replica is a path-based table");
  flags.text("--location", "FOLDER", request.destination.location,
             "The replica's location. Default: in its catalog's warehouse");
  flags.texts("--to-prop", "KEY=VALUE", options->properties,
              "A property of the replica's catalog or storage; repeatable");
  flags.toggle("--discard-changes", request.options.discards_changes,
               "Continue even if the replica has commits that the source lacks, and discard them");
  flags.toggle(
      "--verify", request.options.verifies,
      "Compare the earlier copies with their sources too, and replace those that are missing or damaged");
  return [options](Session& session) { run_replicate(*options, session); };
}

}  // namespace

Command replicate_command() {
  return {"replicate", "Copy a table to another location and catalog, or bring the copy up to date",
          "  icekeel replicate db.events -c prod --to-catalog standby --location s3://standby/db/events\n"
          "  icekeel replicate db.events -c prod --to-catalog standby --dry-run    # the lag\n"
          "  icekeel replicate db.events --location /backup/events",
          declare_replicate};
}

}  // namespace icekeel::cli
