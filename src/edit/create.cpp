#include "edit/create.h"

#include <algorithm>

#include "base/random.h"
#include "edit/definition.h"
#include "format/table_properties.h"

namespace icekeel::edit {
namespace {

PartitionSpec first_spec(const std::vector<PartitionTerm>& terms, const Schema& schema) {
  PartitionSpec spec;
  for (const PartitionTerm& term : terms) {
    PartitionField field = bind_partition_term(term, schema, /*is_evolution=*/false);
    field.id = first_partition_field_id + static_cast<int>(spec.fields.size());
    const auto is_redundant = [&](const PartitionField& other) {
      return other.source_ids == field.source_ids && other.transform.is_temporal() &&
             field.transform.is_temporal();
    };
    if (std::ranges::any_of(spec.fields, is_redundant)) {
      throw Error(ErrorKind::usage,
                  fmt::format("'{}' partitions by time a column that already is", field.name),
                  "Keep only the finer one: filters on the column prune by it just as well.");
    }
    spec.fields.push_back(std::move(field));
  }
  check_spec(spec, schema);
  return spec;
}

}  // namespace

NewTable define_table(const catalog::TableId& id, const TableDefinition& definition) {
  catalog::check_new_name(id);
  if (definition.format_version < 1 || definition.format_version > newest_format_version) {
    throw Error(ErrorKind::usage, fmt::format("there is no format version {}", definition.format_version),
                fmt::format("This release writes format versions 1 to {}.", newest_format_version));
  }
  NewTable table{.format_version = definition.format_version,
                 .schema = {.fields = definition.columns},
                 .properties = definition.properties};
  int last_id = 0;
  assign_field_ids(table.schema.fields, last_id);
  for (const ColumnPath& path : definition.identifiers)
    table.schema.identifier_field_ids.push_back(resolve_column(table.schema, path).field->id);
  check_schema(table.schema, table.format_version);
  table.spec =
      with_context("partitioning", [&] { return first_spec(definition.partitioning, table.schema); });
  table.order =
      with_context("sort order", [&] { return bind_sort_terms(definition.sort_order, table.schema); });
  table.order.id = table.order.fields.empty() ? 0 : 1;
  check_properties(table.properties, table.schema);
  // Java records this in new tables, because the default that it reads is still gzip.
  table.properties.emplace(table_property::parquet_codec.key, table_property::parquet_codec.default_value);
  return table;
}

table::Table create_table(const std::shared_ptr<const catalog::Catalog>& catalog, const catalog::TableId& id,
                          const TableDefinition& definition, const Resources& resources) {
  NewTable table = define_table(id, definition);
  table.uuid = random_uuid();
  table.location = catalog->choose_table_location(id, definition.location, catalog::EmptyFolder::required);
  table.timestamp_ms = resources.clock();
  return table::at_version({.name = {.catalog = catalog->name(), .id = id, .text = to_string(id)},
                            .store = catalog->store(),
                            .operations = catalog},
                           catalog->create_table(id, table));
}

}  // namespace icekeel::edit
