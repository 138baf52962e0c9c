#include "edit/load/load.h"

#include "base/interrupt.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/defining.h"
#include "cli/ingesting.h"
#include "cli/row_output.h"
#include "edit/load/bookmark.h"
#include "edit/load/in_place.h"
#include "format/metadata_json.h"
#include "format/metadata_writer.h"
#include "input/names.h"

namespace icekeel {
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

LoadOptions load_options(const LoadFlags& flags) {
  const auto refuse_flags = [](bool is_wrong, const char* cause, const char* next_step) {
    if (is_wrong) throw Error(ErrorKind::usage, cause, next_step);
  };
  refuse_flags(flags.definition.is_given() && !flags.creates, "a table is defined only with --create",
               "Pass --create too, or change the table with `icekeel alter`.");
  refuse_flags(!flags.where.empty() && !flags.overwrites, "--where says which rows --overwrite replaces",
               "Pass --overwrite too.");
  refuse_flags(!flags.where.empty() && flags.overwrites_partitions,
               "--where and --overwrite-partitions exclude each other", "Give one of them.");
  refuse_flags(flags.is_in_place && (flags.overwrites || flags.overwrites_partitions ||
                                     flags.ingest.input.ignores_extra_columns || flags.ingest.input.feed),
               "--in-place only adds whole files", "Leave it out, and the rows are copied into new files.");
  refuse_flags(!flags.ingest.bookmark.empty() && (flags.overwrites || flags.overwrites_partitions),
               "an overwrite would delete the rows of files that --bookmark then passes over",
               "Leave out --bookmark: an overwrite can be repeated safely.");
  if (flags.overwrites_partitions) return {Overwrite::partitions};
  return {flags.overwrites ? Overwrite::matching : Overwrite::nothing,
          flags.where.empty() ? "true" : flags.where};
}

/// The declared columns in the place of their namesakes; or in their own order, if they are all that there
/// are.
std::vector<Field> with_declared(std::vector<Field> inferred, const std::vector<Field>& declared) {
  if (std::ranges::all_of(inferred,
                          [&](const Field& field) { return find_named(declared, field.name).has_value(); }))
    return declared;
  for (const Field& field : declared) {
    const auto place = find_named(inferred, field.name);
    (place ? inferred[*place] : inferred.emplace_back()) = field;
  }
  return inferred;
}

std::string describe_rows(const Ingest& ingest, std::optional<std::int64_t> rows) {
  const std::string files = counted(std::ssize(ingest.sources), "file");
  return fmt::format("load {}{}",
                     rows ? fmt::format("{} from {}", counted(*rows, "row"), files) : "the rows of " + files,
                     on_branch(ingest.destination));
}

/// Checks every row against the table that it would make, so that a bad file leaves no empty table behind.
Intent rehearse_creation(const LoadFlags& flags, const TableDefinition& definition,
                         const std::vector<InputSource>& sources, Feed& feed, Session& session) {
  const TableId id = parse_table_id(flags.ingest.table);
  NewTable planned = define_table(id, definition);
  Intent intent = describe_creation({.id = id, .text = flags.ingest.table}, planned,
                                    missing_catalog_database(session.access()));
  intent.action = "load";
  intent.details.erase("location");
  std::vector<std::string> columns;
  for (const Field& field : planned.schema.fields) {
    columns.push_back(fmt::format("{} {}", field.name, to_string(field.type)));
    intent.details["columns"].push_back({{"name", field.name}, {"type", to_string(field.type)}});
  }
  intent.effects.push_back("give it the columns " + join(columns, ", "));
  std::int64_t rows = 0;
  if (flags.is_in_place) {
    std::tie(planned.uuid, planned.location) = std::pair(random_uuid(), "planned");
    Destination empty{{.metadata = parse_table_metadata(write_first_metadata(planned)),
                       .store = recorded_files_store(session.access())}};
    for (const PlacedFile& placed :
         describe_in_place(empty, sources, session.access().remaps, row_resources(session)))
      rows += placed.file.record_count;
  } else {
    Expressions expressions;
    const Predicate where = with_context(
        "--where", [&] { return expressions.parse_filter(load_options(flags).where, planned.schema); });
    rows = read_matching(feed, planned.schema.fields, where, expressions.evaluator(), [](const Batch&) {});
  }
  intent.details["rows"] = rows;
  return intent;
}

ExitStatus load_in_place(Ingest& ingest, Session& session) {
  const RowResources resources = row_resources(session);
  std::vector<PlacedFile> files =
      describe_in_place(ingest.destination, ingest.sources, session.access().remaps, resources);
  check_not_live(ingest.destination, files, resources);
  std::int64_t rows = 0;
  for (const PlacedFile& placed : files) rows += placed.file.record_count;
  Intent& intent = ingest.intent;
  intent.effects.append_range(ingest.destination.effects);
  intent.effects.push_back(describe_rows(ingest, rows) + ", where they lie");
  intent.effects.emplace_back("make those files the table's own, which must not be moved or changed");
  intent.details["rows"] = rows;
  if (const auto status = stop_if_dry_run(session, intent)) return *status;
  const InterruptGuard guard;
  const std::int64_t added = std::ssize(files);
  return report_row_change(
      session, intent,
      {.commit = commit_in_place(ingest.destination, std::move(files), resources, commit_context(session)),
       .data_files_added = added});
}

ExitStatus load_rows(Ingest& ingest, Feed& feed, const LoadOptions& options, Session& session) {
  const RowResources resources = row_resources(session);
  PlannedLoad planned(ingest.destination, feed, options, resources);
  Intent& intent = ingest.intent;
  intent.effects.append_range(ingest.destination.effects);
  if (options.overwrite != Overwrite::nothing) {
    const TableShare share = planned.share_replaced();
    intent.effects.push_back("delete " + describe(share));
    intent.details["is_whole_table"] = share.is_whole();
  }
  intent.details["rows_deleted"] = planned.rows_replaced();
  if (session.is_dry_run()) intent.details["rows"] = planned.rehearse();
  intent.effects.push_back(describe_rows(ingest, session.is_dry_run()
                                                     ? intent.details["rows"].get<std::int64_t>()
                                                     : std::optional<std::int64_t>()));
  if (const auto status = options.overwrite == Overwrite::nothing ? stop_if_dry_run(session, intent)
                                                                  : stop_unless_confirmed(session, intent))
    return *status;

  const InterruptGuard guard;
  const RowChangeResult result = planned.commit(commit_context(session));
  intent.effects.back() = describe_rows(ingest, result.rows_inserted);
  intent.details["rows"] = result.rows_inserted;
  return report_row_change(session, intent, result);
}

ExitStatus load_into_table(const LoadFlags& flags, Ingest& ingest, Feed& feed, const LoadOptions& options,
                           Session& session) {
  for (const std::string& absence : feed.absences(ingest.destination.table.metadata.current_schema().fields))
    session.access().events.warn(absence + ", so it is null there, or its default");
  return flags.is_in_place ? load_in_place(ingest, session) : load_rows(ingest, feed, options, session);
}

bool must_create(const LoadFlags& flags, const Session& session) {
  if (!flags.creates || flags.ingest.table.contains('/')) return false;
  return missing_catalog_database(session.access()) ||
         !open_or_create_catalog(session.access())->has_table(parse_table_id(flags.ingest.table));
}

/// Nothing if another run has made the table meanwhile.
std::optional<ExitStatus> create_and_load(const LoadFlags& flags, const std::vector<InputSource>& sources,
                                          Session& session) {
  TableDefinition definition = flags.definition.definition();
  if (!flags.ingest.bookmark.empty())
    empty_bookmark({}, flags.ingest.bookmark);  // For its refusal of a bad name.
  Feed feed(sources, flags.ingest.input_options(), definition.columns, row_resources(session));
  if (!flags.ingest.input.ignores_extra_columns || definition.columns.empty())
    definition.columns = with_declared(feed.columns(), definition.columns);
  if (definition.columns.empty())
    throw Error(ErrorKind::invalid, "there are no rows to tell the columns from", "Give them with --schema.");
  Intent creation = rehearse_creation(flags, definition, sources, feed, session);
  if (session.is_dry_run()) {
    creation.effects.push_back("load " + counted(creation.details["rows"], "row"));
    return stop_if_dry_run(session, creation);
  }

  const InterruptGuard guard;
  Table table;
  try {
    table = create_table(open_or_create_catalog(session.access()), creation.table.id, definition,
                         commit_context(session));
  } catch (const Error&) {
    if (must_create(flags, session)) throw;
    return std::nullopt;
  }
  creation.table = table.name;
  creation.details["location"] = table.metadata.location;
  if (creation.details["rows"] == 0) return report_done(session, creation);
  Ingest ingest = start_ingest(session, flags.ingest, std::move(table), sources, "load");
  ingest.intent.effects.insert_range(ingest.intent.effects.begin(), creation.effects);
  ingest.intent.details.update(creation.details);
  return load_into_table(flags, ingest, feed, {}, session);
}

ExitStatus run_load(const LoadFlags& flags, Session& session) {
  const LoadOptions options = load_options(flags);
  const InputOptions input = flags.ingest.input_options();
  // Standard input can be found only once.
  std::optional<std::vector<InputSource>> sources;
  if (must_create(flags, session)) {
    sources = flags.ingest.find_sources(session);
    if (const auto status = create_and_load(flags, *sources, session)) return *status;
  }
  Table table = load_table_to_change(session, flags.ingest.table);
  if (!sources) sources = flags.ingest.find_sources(session);
  Ingest ingest = start_ingest(session, flags.ingest, std::move(table), *std::move(sources), "load");
  if (ingest.sources.empty()) {
    ingest.intent.details["rows"] = 0;
    return report_done(session, ingest.intent);
  }
  Feed feed(ingest.sources, input, ingest.destination.table.metadata.current_schema().fields,
            row_resources(session));
  if (flags.ingest.evolves && feed.may_have_new_columns())
    add_new_columns(ingest.destination, feed.columns());
  return load_into_table(flags, ingest, feed, options, session);
}

Runner declare_load(Flags& flags) {
  auto load = std::make_shared<LoadFlags>();
  flags.toggle("--create", load->creates, "If there is no such table, create it with the files' columns");
  flags.toggle("--overwrite", load->overwrites, "Replace the table's rows, or those that match --where");
  flags.text("--where", "CONDITION", load->where,
             "The rows that --overwrite replaces. Every new row must match");
  flags.toggle("--overwrite-partitions", load->overwrites_partitions,
               "Replace the partitions that the new rows belong to");
  flags.toggle("--in-place", load->is_in_place, "Make Parquet files part of the table where they lie");
  load->definition.declare(flags, "With --create: some or all columns, as in Spark's CREATE TABLE");
  load->ingest.declare(flags);
  return [load](Session& session) { return run_load(*load, session); };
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

}  // namespace icekeel
