#include "engine/ingest/load.h"

#include "base/cancellation.h"
#include "base/random.h"
#include "base/text.h"
#include "edit/load/bookmark.h"
#include "edit/load/in_place.h"
#include "engine/changes/catalog_changes.h"
#include "format/json/metadata_json.h"
#include "format/json/metadata_writer.h"
#include "format/table_properties.h"
#include "input/names.h"
#include "io/location.h"

namespace icekeel::engine {
namespace {

/// Replaces inferred columns with the declared columns of the same name. If every column is declared, the
/// declared order is used.
std::vector<Field> with_declared(std::vector<Field> inferred, const std::vector<Field>& declared) {
  if (std::ranges::all_of(
          inferred, [&](const Field& field) { return input::find_named(declared, field.name).has_value(); }))
    return declared;
  for (const Field& field : declared) {
    const auto place = input::find_named(inferred, field.name);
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
/// Returns the number of rows too.
std::pair<ChangeSummary, std::int64_t> plan_creation(const LoadRequest& request,
                                                     const edit::TableDefinition& definition,
                                                     const std::vector<input::InputSource>& sources,
                                                     input::Feed& feed, const Engine& engine) {
  const catalog::TableId id = catalog::parse_table_id(request.ingest.table);
  NewTable planned = edit::define_table(id, definition);
  ChangeSummary summary = describe_creation({.id = id, .text = request.ingest.table}, planned,
                                            catalog::missing_catalog_database(engine.access()));
  summary.action = "load";
  summary.details.erase("location");
  std::vector<std::string> columns;
  for (const Field& field : planned.schema.fields) {
    columns.push_back(fmt::format("{} {}", field.name, to_string(field.type)));
    summary.details["columns"].push_back({{"name", field.name}, {"type", to_string(field.type)}});
  }
  summary.effects.push_back("give it the columns " + join(columns, ", "));
  std::int64_t rows = 0;
  if (request.is_in_place) {
    std::tie(planned.uuid, planned.location) = std::pair(random_uuid(), "planned");
    edit::Destination empty{{.metadata = parse_table_metadata(write_first_metadata(planned)),
                             .store = catalog::recorded_files_store(engine.access())}};
    for (const table::PlacedFile& placed :
         edit::describe_in_place(empty, sources, engine.access().remaps, engine.resources()))
      rows += placed.file.record_count;
  } else {
    query::Expressions expressions;
    const Predicate where = with_context(
        "--where", [&] { return expressions.parse_filter(request.options.where, planned.schema); });
    rows = edit::read_matching(feed, planned.schema.fields, where, expressions.evaluator(),
                               [](const rows::Batch&) {});
  }
  summary.details["rows"] = rows;
  return {std::move(summary), rows};
}

ChangeResult load_in_place(Ingest& ingest, const Engine& engine, const Approver& approve) {
  const Resources& resources = engine.resources();
  std::vector<table::PlacedFile> files =
      edit::describe_in_place(ingest.destination, ingest.sources, engine.access().remaps, resources);
  edit::check_not_live(ingest.destination, files, resources);
  std::int64_t rows = 0;
  for (const table::PlacedFile& placed : files) rows += placed.file.record_count;
  ChangeSummary& summary = ingest.summary;
  summary.effects.append_range(ingest.destination.effects);
  summary.effects.push_back(describe_rows(ingest, rows) + ", in place");
  summary.effects.emplace_back("make those files the table's own, which must not be moved or changed");
  summary.details["rows"] = rows;
  if (!may_proceed(engine, summary, approve)) return {summary};
  // Our expiry keeps a file outside the table's folder, and the mark stops `plan --for` printing one that
  // would not.
  const TableMetadata& table = ingest.destination.table.metadata;
  const auto outside = std::ranges::find_if(files, [&](const table::PlacedFile& placed) {
    return !io::strip_folder(placed.file.path, table.location);
  });
  if (outside != files.end() && !table_property::adopted_from.find(table.properties)) {
    ingest.destination.updates.emplace_back(SetProperties{
        {{std::string(table_property::adopted_from.key), std::string(io::parent_of(outside->file.path))}}});
  }
  const std::int64_t added = std::ssize(files);
  return committed_rows(engine, summary,
                        {.commit = edit::commit_in_place(ingest.destination, std::move(files), resources),
                         .data_files_added = added});
}

ChangeResult load_rows(Ingest& ingest, input::Feed& feed, const edit::LoadOptions& options,
                       const Engine& engine, const Approver& approve) {
  const Resources& resources = engine.resources();
  edit::PlannedLoad planned(ingest.destination, feed, options, resources);
  ChangeSummary& summary = ingest.summary;
  summary.effects.append_range(ingest.destination.effects);
  if (options.overwrite != edit::Overwrite::nothing) {
    const edit::TableShare share = planned.share_replaced();
    summary.effects.push_back("delete " + describe(share));
    summary.details["is_whole_table"] = share.is_whole();
  }
  summary.details["rows_deleted"] = planned.rows_replaced();
  const auto rows = engine.is_dry_run() ? std::optional(planned.dry_run_rows()) : std::nullopt;
  if (rows) summary.details["rows"] = *rows;
  summary.effects.push_back(describe_rows(ingest, rows));
  summary.is_destructive = options.overwrite != edit::Overwrite::nothing;
  if (!may_proceed(engine, summary, approve)) return {summary};

  const edit::RowChangeResult result = planned.commit();
  summary.effects.back() = describe_rows(ingest, result.rows_inserted);
  summary.details["rows"] = result.rows_inserted;
  return committed_rows(engine, summary, result);
}

ChangeResult load_into_table(const LoadRequest& request, Ingest& ingest, input::Feed& feed,
                             const edit::LoadOptions& options, const Engine& engine,
                             const Approver& approve) {
  for (const std::string& absence : feed.absences(ingest.destination.table.metadata.current_schema().fields))
    engine.events().warn(absence + ", so it is null there, or its default");
  return request.is_in_place ? load_in_place(ingest, engine, approve)
                             : load_rows(ingest, feed, options, engine, approve);
}

bool must_create(const LoadRequest& request, const Engine& engine) {
  return request.creates && is_missing_table(engine, request.ingest.table);
}

/// Nothing if another run has created the table concurrently.
std::optional<ChangeResult> create_and_load(const LoadRequest& request,
                                            const std::vector<input::InputSource>& sources,
                                            const Engine& engine, const Approver& approve) {
  edit::TableDefinition definition = *request.creates;
  if (!request.ingest.bookmark.empty())
    edit::empty_bookmark({}, request.ingest.bookmark);  // This throws if the name is invalid.
  input::Feed feed(sources, request.ingest.input, definition.columns, engine.resources());
  if (!request.ingest.input.ignores_extra_columns || definition.columns.empty())
    definition.columns = with_declared(feed.columns(), definition.columns);
  if (definition.columns.empty())
    throw Error(ErrorKind::invalid, "there are no rows to infer the columns from",
                "Give them with --schema.");
  auto [creation, rows] = plan_creation(request, definition, sources, feed, engine);
  if (!may_proceed(engine, creation, approve)) {
    creation.effects.push_back("load " + counted(rows, "row"));
    return ChangeResult{creation};
  }

  table::Table table;
  try {
    table = edit::create_table(catalog::open_or_create_catalog(engine.access()), creation.table.id,
                               definition, engine.resources());
  } catch (const Error&) {
    if (must_create(request, engine)) throw;
    return std::nullopt;
  }
  creation.table = table.name;
  creation.details["location"] = table.metadata.location;
  if (rows == 0) return finished(creation);
  Ingest ingest = start_ingest(engine, request.ingest, std::move(table), sources, "load");
  ingest.summary.effects.insert_range(ingest.summary.effects.begin(), creation.effects);
  ingest.summary.details.update(creation.details);
  return load_into_table(request, ingest, feed, {}, engine, approve);
}

}  // namespace

ChangeResult load_files(const Engine& engine, const LoadRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());

  std::optional<std::vector<input::InputSource>> sources;
  if (must_create(request, engine)) {
    sources = find_sources(engine, request.ingest);
    if (auto result = create_and_load(request, *sources, engine, approve)) return *std::move(result);
  }
  table::Table table = load_table_to_change(engine, request.ingest.table);
  if (!sources) sources = find_sources(engine, request.ingest);
  Ingest ingest = start_ingest(engine, request.ingest, std::move(table), *std::move(sources), "load");
  if (ingest.sources.empty()) {
    ingest.summary.details["rows"] = 0;
    return finished(ingest.summary);
  }
  input::Feed feed(ingest.sources, request.ingest.input,
                   ingest.destination.table.metadata.current_schema().fields, engine.resources());
  if (request.ingest.evolves && feed.may_have_new_columns())
    edit::add_new_columns(ingest.destination, feed.columns());
  return load_into_table(request, ingest, feed, request.options, engine, approve);
}

}  // namespace icekeel::engine
