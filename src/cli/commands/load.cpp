#include "engine/ingest/load.h"

#include "cli/flags/definition_flags.h"
#include "cli/flags/ingest_flags.h"
#include "cli/run_change.h"

namespace icekeel::cli {
namespace {

struct LoadFlags {
  IngestFlags ingest;
  DefinitionFlags definition;
  bool creates = false;
  bool overwrites = false;
  bool overwrites_partitions = false;
  std::string where;
  bool is_in_place = false;
};

edit::LoadOptions load_options(const LoadFlags& flags) {
  const auto refuse_flags = [](bool is_wrong, const char* cause, const char* next_step) {
    if (is_wrong) throw Error(ErrorKind::usage, cause, next_step);
  };
  refuse_flags(flags.definition.is_given() && !flags.creates, "a table is defined only with --create",
               "Pass --create too, or change the table with `icekeel alter`.");
  refuse_flags(!flags.where.empty() && !flags.overwrites, "--where says which rows --overwrite replaces",
               "Pass --overwrite too.");
  refuse_flags(!flags.where.empty() && flags.overwrites_partitions,
               "--where and --overwrite-partitions exclude each other", "Give one of them.");
  refuse_flags(flags.is_in_place &&
                   (flags.overwrites || flags.overwrites_partitions ||
                    flags.ingest.request.input.ignores_extra_columns || flags.ingest.request.input.feed),
               "--in-place only adds whole files", "Leave it out, and the rows are copied into new files.");
  refuse_flags(!flags.ingest.request.bookmark.empty() && (flags.overwrites || flags.overwrites_partitions),
               "an overwrite would delete the rows of files that --bookmark then skips",
               "Leave out --bookmark: an overwrite can be repeated safely.");
  if (flags.overwrites_partitions) return {edit::Overwrite::partitions};
  return {flags.overwrites ? edit::Overwrite::matching : edit::Overwrite::nothing,
          flags.where.empty() ? "true" : flags.where};
}

void run_load(const LoadFlags& flags, Session& session) {
  const engine::LoadRequest request{
      .ingest = flags.ingest.checked(),
      .options = load_options(flags),
      .creates = flags.creates ? std::optional(flags.definition.definition()) : std::nullopt,
      .is_in_place = flags.is_in_place};
  report_change(session, engine::load_files(session.engine(), request, approver_of(session)));
}

Runner declare_load(Flags& flags) {
  auto load = std::make_shared<LoadFlags>();
  flags.toggle("--create", load->creates, "If there is no such table, create it with the files' columns");
  flags.toggle("--overwrite", load->overwrites, "Replace the table's rows, or those that match --where");
  flags.text("--where", "CONDITION", load->where,
             "The rows that --overwrite replaces. Every new row must match");
  flags.toggle("--overwrite-partitions", load->overwrites_partitions,
               "Replace the partitions that the new rows belong to");
  flags.toggle("--in-place", load->is_in_place,
               "Add Parquet files to the table without copying them, like Spark's add_files");
  load->definition.declare(flags, "With --create: some or all columns, as in Spark's CREATE TABLE");
  load->ingest.declare(flags);
  return [load](Session& session) { run_load(*load, session); };
}

}  // namespace

Command load_command() {
  return {"load", "Add the rows of CSV, JSON or Parquet files",
          "  icekeel load db.events events.csv --create -c ./warehouse --partition-by \"days(ts)\"\n"
          "  icekeel load db.events 's3://drop/events/**/*.json.gz' --bookmark drop --evolve\n"
          "  icekeel load db.sales q4.csv --overwrite --where \"day >= '2026-10-01'\" --yes\n"
          "  psql -c 'COPY users TO STDOUT CSV HEADER' | icekeel load db.users - --branch audit",
          declare_load};
}

}  // namespace icekeel::cli
