#include "engine/ingest/adopt.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/cancellation.h"
#include "base/random.h"
#include "edit/adopt/hive_columns.h"
#include "edit/adopt/overlap.h"
#include "edit/load/in_place.h"
#include "engine/changes/catalog_changes.h"
#include "engine/ingest/ingest.h"
#include "format/json/metadata_json.h"
#include "format/json/metadata_writer.h"
#include "format/table_properties.h"
#include "table/folders.h"

namespace icekeel::engine {
namespace {

catalog::Access metastore_access(catalog::Access access, const AdoptRequest& request) {
  if (!request.hive_catalog.empty()) {
    access.catalog = request.hive_catalog;
    std::erase_if(access.properties, [](const auto& property) {
      return std::ranges::none_of(std::array{"s3.", "gcs.", "adls.", "client.", "glue."},
                                  [&](const char* prefix) { return property.first.starts_with(prefix); });
    });
  }
  for (const auto& [key, value] : request.hive_properties) access.properties[key] = value;
  return access;
}

/// One run: the Hive table, its files, and what has been read of them.
class Adoption {
 public:
  Adoption(const Engine& engine, const AdoptRequest& request) : engine_(engine), request_(request) {
    const auto metastore = catalog::open_catalog(metastore_access(engine.access(), request));
    store_ = metastore->store();
    with_context(request.hive_table, [&] {
      hive_ = metastore->hive_table(catalog::parse_table_id(request.hive_table));
      edit::check_adoptable(hive_);
      if (!request.partition.empty()) all_partitions_ = hive_.partitions;
      edit::keep_partitions(hive_, request.partition);
      sources_ = edit::list_hive_files(hive_, store_, request.subfolders);
    });
  }

  /// Reads every file before it creates the table, so that a bad file leaves no empty table behind.
  ChangeResult create_and_add(const Approver& approve) {
    const catalog::Access& access = engine_.access();
    const catalog::TableId id = catalog::parse_table_id(request_.table);
    read_schemas(sources_);
    edit::TableDefinition definition = request_.definition;
    edit::define_like(hive_, schemas_, definition);
    // Without this, another engine's expiry or DROP TABLE would delete the Hive table's files.
    definition.properties.emplace(table_property::gc_enabled.key, "false");
    NewTable planned = edit::define_table(id, definition);
    const auto new_database = catalog::missing_catalog_database(access);
    if (!new_database) {
      planned.location = catalog::open_or_create_catalog(access)->choose_table_location(
          id, definition.location, catalog::EmptyFolder::required);
      if (!planned.location.empty()) edit::check_apart(hive_, {planned.location}, *store_);
    }
    ChangeSummary creation = describe_creation({.id = id, .text = request_.table}, planned, new_database);
    creation.action = "adopt";
    std::tie(planned.uuid, planned.location) = std::pair(random_uuid(), "planned");
    edit::Destination empty{
        {.metadata = parse_table_metadata(write_first_metadata(planned)), .store = store_}};
    measure(empty, sources_);
    ChangeSummary preview = creation;
    describe(preview);
    if (!may_proceed(engine_, preview, approve)) return {preview};

    table::Table table =
        edit::create_table(catalog::open_or_create_catalog(access), id, definition, engine_.resources());
    creation.details["location"] = table.metadata.location;
    const bool has_planned_ids = ids_of(table.metadata) == ids_of(empty.table.metadata);
    Ingest ingest = start(std::move(table));
    ingest.summary.effects.insert_range(ingest.summary.effects.begin(), creation.effects);
    ingest.summary.details.update(creation.details);
    has_planned_ids ? void(edit::map_hive_columns(ingest.destination, hive_, schemas_))
                    : measure(ingest.destination, sources_);
    return commit(ingest, [](const ChangeSummary&) { return true; });
  }

  ChangeResult add_to(table::Table table, const Approver& approve) {
    Ingest ingest = start(std::move(table));
    edit::Destination& destination = ingest.destination;
    const Resources& resources = engine_.resources();
    if (adopted_.empty() && table_property::gc_enabled.read(destination.table.metadata.properties)) {
      engine_.events().warn(
          "the table has gc.enabled=true, so another engine's expiry would delete the Hive table's files");
    }
    if (request_.replaces && sources_.empty()) {
      throw Error(ErrorKind::usage,
                  fmt::format("{} has no files, so --replace would empty the table", request_.hive_table),
                  "Check the Hive table's folders. To empty the table, run `icekeel delete --where true`.");
    }
    if (request_.replaces) replaced_ = edit::live_files(destination, resources);
    if (!ingest.sources.empty()) {
      read_schemas(ingest.sources);
      measure(destination, ingest.sources);
    }
    if (!request_.replaces && !files_.empty()) {
      if (!request_.allows_overlap) edit::check_no_overlap(destination, adopted_, files_, resources);
      edit::check_not_live(destination, files_, resources);
    }
    return commit(ingest, approve);
  }

 private:
  /// A REST server numbers the fields and the spec anew, and the statistics are by those numbers.
  static std::vector<int> ids_of(const TableMetadata& table) {
    std::vector<int> ids = {table.default_spec_id};
    for (const Column& column : all_columns(table.current_schema())) ids.push_back(column.field->id);
    return ids;
  }

  /// Lists the chosen partitions, and any other that holds adopted files.
  std::vector<input::InputSource> list_with_adopted_partitions() const {
    catalog::HiveTable others = hive_;
    others.partitions.clear();
    std::set<std::vector<std::string>> chosen;
    for (const catalog::HivePartition& partition : hive_.partitions) chosen.insert(partition.values);
    for (const catalog::HivePartition& partition : all_partitions_) {
      if (!chosen.contains(partition.values) && !partition.location.empty() &&
          edit::has_any_in(adopted_, store_->resolve(partition.location)))
        others.partitions.push_back(partition);
    }
    std::vector<input::InputSource> listed = sources_;
    if (!others.partitions.empty())
      listed.append_range(edit::list_hive_files(others, store_, request_.subfolders));
    return listed;
  }

  Ingest start(table::Table table) {
    std::vector<std::string> folders = catalog::configured_folders(table.metadata);
    folders.push_back(table.metadata.location);
    edit::check_apart(hive_, folders, *store_);
    Ingest ingest{.summary = {.table = table.name, .action = "adopt"}};
    ingest.destination.table = std::move(table);
    adopted_ = edit::open_adopted_files(ingest.destination, request_.replaces);
    edit::check_still_listed(adopted_, list_with_adopted_partitions());
    for (const input::InputSource& source : sources_) {
      if (!adopted_.contains(source.location)) ingest.sources.push_back(source);
    }
    edit::record_adopted_files(ingest.destination, ingest.sources);
    const std::int64_t skipped = std::ssize(sources_) - std::ssize(ingest.sources);
    if (skipped > 0 && !ingest.sources.empty())
      ingest.summary.effects.push_back(
          fmt::format("skip {} that the bookmark has", counted(skipped, "file")));
    ingest.summary.details = {{"branch", ingest.destination.branch}, {"files_skipped", skipped}};
    return ingest;
  }

  void read_schemas(const std::vector<input::InputSource>& sources) {
    schemas_ = edit::read_stored_schemas(sources, engine_.resources());
    // Trino 476 fills a column from the partition's value only for Parquet and ORC files.
    if (!hive_.partition_columns.empty() &&
        std::ranges::contains(schemas_.distinct, "AVRO", &edit::StoredSchema::format)) {
      engine_.events().warn(fmt::format(
          "Trino reads the partition columns of adopted Avro files as NULL. Before querying with Trino, run: "
          "icekeel compact {} --rewrite-all",
          request_.table));
    }
  }

  void measure(edit::Destination& destination, const std::vector<input::InputSource>& sources) {
    const auto held = edit::map_hive_columns(destination, hive_, schemas_);
    files_ = edit::measure_hive_files(destination.table, sources, schemas_, held, engine_.access().remaps,
                                      engine_.resources());
  }

  void describe(ChangeSummary& summary) const {
    std::int64_t rows = 0;
    for (const table::PlacedFile& placed : files_) rows += placed.file.record_count;
    summary.details["source"] = request_.hive_table;
    summary.details["rows"] = rows;
    summary.details["files"] = files_.size();
    if (files_.empty()) return;
    summary.effects.push_back(fmt::format("add {} in {} of {}, in place", counted(rows, "row"),
                                          counted(std::ssize(files_), "file"), request_.hive_table));
    summary.effects.emplace_back(
        "leave those files to Hive: icekeel never deletes them, and Hive must not overwrite them");
  }

  ChangeResult commit(Ingest& ingest, const Approver& approve) {
    edit::Destination& destination = ingest.destination;
    const std::int64_t old_data_files = std::ranges::count_if(
        replaced_, [](const table::PlacedFile& placed) { return placed.file.content == FileContent::data; });
    if (!replaced_.empty()) {
      std::int64_t old_rows = 0;
      for (const table::PlacedFile& placed : replaced_)
        old_rows += placed.file.content == FileContent::data ? placed.file.record_count : 0;
      ingest.summary.effects.push_back(
          fmt::format("remove all the table's rows, up to {} in {}, including any that Hive does not have",
                      format_count(old_rows), counted(old_data_files, "file")));
      ingest.summary.is_destructive = true;
    }
    describe(ingest.summary);
    const bool replaces = request_.replaces && destination.head() != nullptr;
    if (files_.empty() && !replaces) return finished(ingest.summary);
    if (!may_proceed(engine_, ingest.summary, approve)) return {ingest.summary};
    Properties marks = edit::adopted_folder_properties(hive_, destination.table);
    marks.emplace(table_property::adopted_from.key, request_.hive_table);
    destination.updates.emplace_back(SetProperties{std::move(marks)});
    edit::RowChangeResult result{.data_files_added = std::ssize(files_),
                                 .data_files_removed = old_data_files,
                                 .delete_files_removed = std::ssize(replaced_) - old_data_files};
    result.commit = replaces ? edit::commit_replacement(destination, std::move(replaced_), std::move(files_),
                                                        engine_.resources())
                             : edit::commit_in_place(destination, std::move(files_), engine_.resources());
    return committed_rows(engine_, ingest.summary, result);
  }

  const Engine& engine_;
  const AdoptRequest& request_;
  std::shared_ptr<const io::Store> store_;
  catalog::HiveTable hive_;
  /// Those from which --partition chose; empty without that flag.
  std::vector<catalog::HivePartition> all_partitions_;
  std::vector<input::InputSource> sources_;
  edit::AdoptedFiles adopted_;
  std::vector<table::PlacedFile> replaced_;
  edit::StoredSchemas schemas_;
  std::vector<table::PlacedFile> files_;
};

}  // namespace

ChangeResult adopt_hive_table(const Engine& engine, const AdoptRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  if (request.replaces && !request.partition.empty()) {
    throw Error(ErrorKind::usage, "--replace replaces the whole table, so it cannot go with --partition",
                "Leave out --partition, or adopt those partitions into a new table.");
  }
  try {
    Adoption adoption(engine, request);
    return is_missing_table(engine, request.table)
               ? adoption.create_and_add(approve)
               : adoption.add_to(load_table_to_change(engine, request.table), approve);
  } catch (Error& error) {
    // A file that is refused would otherwise get the next step of `load`, whose checks these are.
    if (error.kind() == ErrorKind::invalid && !error.file().empty())
      error.set_next_step(
          "Add a column that Hive has gained with `icekeel alter`. Copy any other such rows with Hive or "
          "Spark; --partition can leave a partition out.");
    throw;
  }
}

}  // namespace icekeel::engine
