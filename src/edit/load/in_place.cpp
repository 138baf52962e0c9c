#include "edit/load/in_place.h"

#include <arrow/array.h>

#include <algorithm>
#include <set>

#include "base/calendar.h"
#include "base/json/json.h"
#include "catalog/other_formats.h"
#include "catalog/places.h"
#include "edit/alter/name_mapping.h"
#include "format/table_properties.h"
#include "format/values/value_text.h"
#include "input/parquet_rows.h"
#include "input/values/column_builder.h"
#include "io/location.h"
#include "rows/audit.h"
#include "rows/read/mapping.h"
#include "rows/values.h"
#include "rows/write/column_metrics.h"
#include "rows/write/encode/parquet_writer.h"
#include "rows/write/encode/shredding.h"
#include "table/adopted_folders.h"
#include "table/folders.h"

namespace icekeel::edit {
namespace {

[[noreturn]] void refuse_in_place(std::string cause) {
  throw Error(ErrorKind::invalid, std::move(cause),
              "Leave out --in-place, and its rows are copied into new files.");
}

/// Readers match a column by its field id if it has one, and otherwise by the name mapping. Either must lead
/// to the table column of the same name.
void check_columns(const std::vector<Field>& stored, const std::vector<Field>& fields,
                   const std::vector<rows::NameRule>& rules) {
  for (const Field& column : stored) {
    const auto place = input::find_named(fields, column.name);
    if (!place) input::refuse_extra_column(column.name, fields);
    const Field& field = fields[*place];
    const auto rule = std::ranges::find_if(
        rules, [&](const rows::NameRule& own) { return std::ranges::contains(own.names, column.name); });
    if (column.id >= 0 && column.id != field.id)
      refuse_in_place(fmt::format("the file's column '{}' has the field id {}, and the table's has {}",
                                  column.name, column.id, field.id));
    if (column.id < 0 && (rule == rules.end() || rule->id != field.id))
      refuse_in_place(fmt::format("the table's name mapping does not take its column '{}' for '{}'",
                                  column.name, field.name));
    if (!reads_as(column.type, field.type)) {
      refuse_in_place(fmt::format("the file's column '{}' is a {}, and the table's is a {}", column.name,
                                  to_string(column.type), to_string(field.type)));
    }
    check_columns(column.type.fields, field.type.fields,
                  rule == rules.end() ? std::vector<rows::NameRule>() : rule->fields);
  }
}

/// Iceberg's readers know one calendar, whatever a footer says.
void check_calendar(const input::InputSource& source, const std::vector<Field>& stored) {
  const rows::SparkCalendar calendar = rows::read_parquet_notes(source.open()).calendar;
  if (!calendar.has_old_dates && !calendar.has_old_timestamps) return;
  const input::InputOptions options{.truncates_times = true};
  for (input::ParquetRows rows(source.open(), stored, options); rows.next();) {
    if (rows.has_moved_dates()) refuse_in_place("the file has dates before 1582 in Spark's old calendar");
  }
}

bool is_before_gregorian(const Type& type, const Value& value) {
  constexpr std::int64_t first_day = -141'427;  // 1582-10-15
  if (is_null(value) || (type.kind != TypeKind::date && !type.is_timestamp())) return false;
  return divide_down(std::get<std::int64_t>(value),
                     type.is_timestamp() ? seconds_per_day * type.ticks_per_second() : 1) < first_day;
}

/// The value of an identity partition whose column the file lacks: what its folder says, or the default.
Value value_outside(const input::InputSource& source, const PartitionField& field, const Field& column) {
  const auto folder = input::find_named(source.folder_values, column.name).or_else([&] {
    return input::find_named(source.folder_values, field.name);
  });
  if (!folder)
    return column.write_default ? value_from_json(column.type, Json::parse(*column.write_default)) : Value();
  const std::optional<std::string>& text = source.folder_values[*folder].text;
  const auto value = text ? parse_value(field.type, *text) : Value();
  if (!value)
    fail_invalid("the partition folder's value '{}' is not a valid {}", *text, to_string(field.type));
  return *value;
}

/// Returns the partition with the values that the folders give. The other values are null until the file's
/// rows have been read.
PartitionKey partition_by_folders(const input::InputSource& source, const std::vector<Field>& stored,
                                  const TableMetadata& table) {
  PartitionKey key;
  for (const PartitionField& field : table.default_spec().fields) {
    const auto column = find_column(table.current_schema(), field.source_ids.at(0));
    const bool is_outside = field.transform.kind == TransformKind::identity && column &&
                            !input::find_named(stored, column->path.front());
    append_to_key(key, is_outside ? value_outside(source, field, *column->field) : Value());
  }
  return key;
}

/// A folder's value reaches readers only through an identity partition.
void check_folders(const input::InputSource& source, const std::vector<Field>& stored,
                   const TableMetadata& table) {
  const std::vector<Field>& fields = table.current_schema().fields;
  for (const input::FolderValue& value : source.folder_values) {
    const auto place = input::find_named(fields, value.name);
    if (!place || input::find_named(stored, value.name)) continue;
    const auto partitions_by_it = [&](const PartitionField& field) {
      return field.transform.kind == TransformKind::identity && field.source_ids.at(0) == fields[*place].id;
    };
    if (std::ranges::none_of(table.default_spec().fields, partitions_by_it))
      refuse_in_place(
          fmt::format("only its folder gives '{}', and the table is not partitioned by that", value.name));
  }
}

/// A scan reads an identity-partitioned column from the file's partition value, which is not known yet. With
/// the returned table, a scan does that only for the columns that the file lacks.
table::Table reading_stored_values(const table::Table& table, const std::vector<Field>& stored) {
  const Schema& schema = table.metadata.current_schema();
  PartitionSpec spec = table.metadata.default_spec();
  for (PartitionField& field : spec.fields) {
    const auto source = find_column(schema, field.source_ids.at(0));
    if (source && input::find_named(stored, source->path.front()))
      field.transform = {TransformKind::always_null};
  }
  return {.metadata = {.format_version = table.metadata.format_version,
                       .schemas = {schema},
                       .current_schema_id = table.metadata.current_schema_id,
                       .specs = {spec},
                       .default_spec_id = spec.id,
                       .properties = table.metadata.properties},
          .store = table.store};
}

void measure(const table::Table& table, const std::vector<Field>& stored, table::PlacedFile& placed) {
  const Schema& schema = table.metadata.current_schema();
  std::vector<std::pair<Column, rows::ColumnMetrics>> columns;
  for (const Column& column : all_columns(schema)) {
    const TypeKind kind = column.field->type.kind;
    if (!column.repeated && kind != TypeKind::unknown && kind < TypeKind::variant)
      columns.emplace_back(column, rows::ColumnMetrics());
  }
  const rows::Partitioner partitioner(table.metadata.default_spec(), schema);
  const rows::Selection selection(schema, schema.fields);
  const Positions none;
  std::set<PartitionKey> partitions;
  std::int64_t rows = 0;
  const table::Table reading = reading_stored_values(table, stored);
  for (rows::FileScan scan(reading, placed, selection, none); const auto batch = scan.next();
       rows += batch->rows) {
    for (rows::PartitionRows& group : partitioner.split(*batch))
      partitions.insert(std::move(group.partition));
    if (partitions.size() > 1) refuse_in_place("the file's rows belong in more than one partition");
    // This call only checks for nulls in required fields, at any depth.
    rows::shred(schema, *batch, rows::every_row(*batch),
                [](const Type&, const arrow::Array&, const rows::Levels&) {});
    for (auto& [column, metrics] : columns) {
      const rows::ArrayPtr values = rows::field_values(schema.fields, *batch, column.field->id);
      rows::Extent extent = rows::extent_of(*values);
      metrics.values += batch->rows;
      metrics.nulls += values->null_count();
      metrics.nans += extent.nans;
      // Either zero may be there, and Iceberg orders them.
      if (extent.least == Value(0.0)) extent.least = -0.0;
      if (extent.greatest == Value(0.0)) extent.greatest = 0.0;
      if (!is_null(extent.least)) metrics.widen(std::move(extent.least), std::move(extent.greatest));
    }
  }
  for (const auto& [column, metrics] : columns) {
    if (placed.file.format != "PARQUET" && is_before_gregorian(column.field->type, metrics.least))
      refuse_in_place(
          fmt::format("its column '{}' has dates before 1582, and its writer may have used the old calendar",
                      column.field->name));
  }
  placed.file.record_count = rows;
  if (rows > 0) placed.file.partition = *partitions.begin();
  const MetricsModes modes = metrics_modes(table.metadata);
  for (const auto& [column, metrics] : columns)
    rows::record_metrics(column, metrics, modes.of(column.field->id), placed.file);
  placed.file.details.column_sizes.reset();
}

std::optional<std::string> find_live(const table::Table& table, const Snapshot* head,
                                     const std::vector<table::PlacedFile>& files,
                                     const Resources& resources) {
  std::set<std::string_view> names;
  std::set<std::string> places;
  for (const table::PlacedFile& placed : files) {
    names.insert(io::base_name(placed.file.path));
    places.insert(table.store->resolve(placed.file.path));
  }
  table::ScanPlanner planner(table, head, {}, resources.workers);
  for (auto tasks = planner.next_tasks(); !tasks.empty(); tasks = planner.next_tasks()) {
    for (const table::ScanTask& task : tasks) {
      const std::string& path = task.data.file.path;
      if (names.contains(io::base_name(path)) && places.contains(table.store->resolve(path)))
        return fmt::format("{} is already in the table", path);
    }
  }
  return std::nullopt;
}

/// The folders that other tables of the catalog send their files to, with the names of those tables.
std::map<std::string, std::string> folders_of_other_tables(const table::Table& table) {
  std::map<std::string, std::string> folders;
  const auto* catalog = dynamic_cast<const catalog::Catalog*>(table.operations.get());
  for (const catalog::TableId& id :
       catalog != nullptr ? catalog->list_tables() : std::vector<catalog::TableId>()) {
    if (id == table.name.id) continue;
    try {
      for (const std::string& folder : catalog::configured_folders(catalog->load_table(id).metadata))
        folders.emplace(table.store->resolve(folder), to_string(id));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::io) throw;  // A table that is denied to us, or broken, is skipped.
    }
  }
  return folders;
}

/// Only `adopt` records a Hive table's file, and it would add one that it has no record of again.
void check_outside_adopted_folders(const table::Table& table,
                                   const std::vector<input::InputSource>& sources) {
  const std::vector<std::string> adopted = table::adopted_folders(table);
  for (const input::InputSource& source : sources) {
    if (!table::find_enclosing(adopted, source.location)) continue;
    throw Error(ErrorKind::usage,
                fmt::format("{} lies in the folder of a Hive table that this table adopted", source.name),
                "Add it with `icekeel adopt`.");
  }
}

}  // namespace

bool reads_as(const Type& stored, const Type& type) {
  using enum TypeKind;
  if (stored.kind == decimal)
    return type.kind == decimal && stored.scale == type.scale && stored.precision <= type.precision;
  return (stored.kind == type.kind && stored.length == type.length &&
          input::has_same_reference_system(stored, type)) ||
         ((stored.kind == geometry || stored.kind == geography) && type.kind == binary) ||
         (stored.kind == int32 && type.kind == int64) || (stored.kind == float32 && type.kind == float64) ||
         (stored.kind == fixed && stored.length == 16 && type.kind == uuid);
}

void ensure_name_mapping(Destination& destination) {
  TableMetadata& metadata = destination.table.metadata;
  if (metadata.properties.contains(table_property::name_mapping.key)) return;
  const Properties mapping = {
      {table_property::name_mapping.key, evolve_name_mapping("[]", {}, metadata.current_schema()).json}};
  metadata.properties.insert_range(mapping);
  if (!destination.requirements.current_schema_id)
    destination.requirements.current_schema_id = metadata.current_schema_id;
  destination.updates.emplace_back(SetProperties{mapping});
  destination.effects.emplace_back("give the table a name mapping, for files without field ids");
}

void check_outside_other_tables(const table::Table& table, const std::vector<input::InputSource>& sources) {
  const std::string home =
      table.metadata.location.empty() ? "" : table.store->resolve(table.metadata.location);
  const std::map<std::string, std::string> neighbours = folders_of_other_tables(table);
  std::set<std::string, std::less<>> seen;
  for (const input::InputSource& source : sources) {
    if (!source.store) continue;
    const std::string real = source.store->resolve(source.name);
    for (const auto& [folder, name] : neighbours) {
      if (!io::strip_folder(real, folder)) continue;
      input::in_input(source.name, [&] {
        refuse_in_place(
            fmt::format("the file lies in a folder of the table {}, whose cleanup may delete it", name));
      });
    }
    // Partitions of one folder share all that is above them.
    std::string_view folder = io::parent_of(real);
    while (io::base_name(folder).contains('=')) folder = io::parent_of(folder);
    if (!seen.emplace(folder).second) continue;
    input::in_input(source.name, [&] {
      if (const auto other = catalog::find_enclosing_table(*source.store, folder, home)) {
        refuse_in_place(
            fmt::format("the file lies in the folder of another table ({}), {}, whose cleanup may delete it",
                        other->format, other->folder));
      }
    });
  }
}

void check_parquet_in_place(const input::InputSource& source, const std::vector<Field>& stored) {
  if (const auto foreign = rows::find_foreign_column(source.open()))
    refuse_in_place(fmt::format("its column {}, which other engines refuse or misread", *foreign));
  check_calendar(source, stored);
}

table::PlacedFile measure_in_place(const table::Table& table, const input::InputSource& source,
                                   std::string format, const std::vector<Field>& stored,
                                   std::span<const io::RemapRule> remaps) {
  check_folders(source, stored, table.metadata);
  table::PlacedFile placed{.file = {.path = catalog::recorded_location(source.name, remaps),
                                    .format = std::move(format),
                                    .partition = partition_by_folders(source, stored, table.metadata),
                                    .size_bytes = source.size_bytes},
                           .spec_id = table.metadata.default_spec_id};
  measure(table, stored, placed);
  input::check_unchanged(source);
  return placed;
}

std::vector<table::PlacedFile> describe_in_place(Destination& destination,
                                                 const std::vector<input::InputSource>& sources,
                                                 std::span<const io::RemapRule> remaps,
                                                 const Resources& resources) {
  const table::Table& table = destination.table;
  check_outside_other_tables(table, sources);
  check_outside_adopted_folders(table, sources);
  const auto columns_of = [&](std::size_t i) {
    return input::in_input(sources[i].name, [&] {
      if (!sources[i].store) refuse_in_place("it is not a file");
      if (rows::read_range(*sources[i].open(), 0, std::min<std::int64_t>(sources[i].size_bytes, 4)) != "PAR1")
        refuse_in_place("the file is not a Parquet file");
      return rows::parquet_columns(sources[i].open());
    });
  };
  bool lacks_ids = false;
  resources.workers.map_in_order(sources.size(), columns_of, [&](std::size_t, std::vector<Field> columns) {
    lacks_ids = lacks_ids || std::ranges::any_of(all_columns({.fields = std::move(columns)}),
                                                 [](const Column& column) { return column.field->id < 0; });
  });
  if (lacks_ids) ensure_name_mapping(destination);

  const std::vector<rows::NameRule> rules = rows::name_rules(table.metadata);
  const auto describe_one = [&](std::size_t i) {
    const std::vector<Field> stored = columns_of(i);
    return input::in_input(sources[i].name, [&] {
      check_parquet_in_place(sources[i], stored);
      check_columns(stored, table.metadata.current_schema().fields, rules);
      return measure_in_place(table, sources[i], "PARQUET", stored, remaps);
    });
  };
  std::vector<table::PlacedFile> files;
  resources.workers.map_in_order(sources.size(), describe_one, [&](std::size_t i, table::PlacedFile placed) {
    resources.events.progress("reading files", i + 1, sources.size());
    if (placed.file.record_count > 0) files.push_back(std::move(placed));
  });
  return files;
}

void check_not_live(const Destination& destination, const std::vector<table::PlacedFile>& files,
                    const Resources& resources) {
  if (const auto live = find_live(destination.table, destination.head(), files, resources))
    throw Error(ErrorKind::invalid, *live, "Leave it out, or use --bookmark to skip what is already loaded.");
}

table::CommitResult commit_in_place(const Destination& destination, std::vector<table::PlacedFile> files,
                                    const Resources& resources) {
  if (files.empty()) return {.table = destination.table};
  table::SnapshotChange change{.added = std::move(files)};
  change.find_conflict = [&](const table::Table& current, const Snapshot* head) {
    const Snapshot* checked = destination.head();
    const bool is_same = head == nullptr || (checked != nullptr && head->id == checked->id);
    return is_same ? std::nullopt : find_live(current, head, change.added, resources);
  };
  table::NewFiles written(destination.table);
  complete_change(change, destination);
  return table::commit_snapshot(destination.table, change, written, resources);
}

}  // namespace icekeel::edit
