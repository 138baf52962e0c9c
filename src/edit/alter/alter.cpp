#include "edit/alter/alter.h"

#include <algorithm>

#include "base/error.h"
#include "edit/alter/draft.h"
#include "edit/alter/name_mapping.h"
#include "edit/definition.h"
#include "format/json/json_writers.h"
#include "format/table_properties.h"
#include "table/upserts.h"

namespace icekeel::edit {
namespace {

const SortOrder& default_order(const TableMetadata& table) {
  return *table.find_sort_order(table.default_sort_order_id);
}

void update_name_mapping(Draft& draft) {
  const auto mapping = draft.properties.find(table_property::name_mapping.key);
  if (mapping == draft.properties.end()) return;
  EvolvedMapping evolved = evolve_name_mapping(mapping->second, draft.base.current_schema(), draft.schema);
  for (const std::string& name : evolved.taken_names) {
    draft.warnings.push_back(fmt::format(
        "in files without field ids, '{}' still means the column that had the name before", name));
  }
  if (evolved.json == mapping->second) return;
  mapping->second = std::move(evolved.json);
  draft.effects.emplace_back("add the new names to the name mapping");
}

/// Makes `wanted` the default, first adding it unless the table has an equivalent. A new one gets an id of at
/// least `first_id`.
template <typename Add, typename Choose, typename Part>
void choose(std::vector<TableUpdate>& updates, const std::vector<Part>& known, Part wanted, int first_id,
            bool (*is_same)(const Part&, const Part&)) {
  wanted.id = first_id;
  for (const Part& part : known) {
    if (is_same(part, wanted)) return updates.push_back(Choose{part.id});
    if (part.id == std::numeric_limits<int>::max()) fail_invalid("the table has used up its ids");
    wanted.id = std::max(wanted.id, part.id + 1);
  }
  updates.emplace_back(Add{wanted});
  updates.emplace_back(Choose{wanted.id});
}

void add_property_updates(std::vector<TableUpdate>& updates, const Properties& before,
                          const Properties& after) {
  SetProperties set;
  RemoveProperties remove;
  for (const auto& [key, value] : after) {
    if (find_property(before, key) != value) set.updates.emplace(key, value);
  }
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) remove.removals.push_back(key);
  }
  if (const auto mapping = table_property::name_mapping.find(set.updates)) check_name_mapping(*mapping);
  if (!set.updates.empty()) updates.emplace_back(std::move(set));
  if (!remove.removals.empty()) updates.emplace_back(std::move(remove));
}

std::optional<std::string> find_conflict(const TableMetadata& base, const TableMetadata& current,
                                         std::span<const Alteration> alterations) {
  const auto is_property = [](const Alteration& alteration) {
    return std::holds_alternative<SetProperty>(alteration) ||
           std::holds_alternative<UnsetProperty>(alteration);
  };
  if (std::ranges::all_of(alterations, is_property)) return std::nullopt;
  return find_unmet({.current_schema_id = base.current_schema_id,
                     .default_spec_id = base.default_spec_id,
                     .default_sort_order_id = base.default_sort_order_id},
                    current);
}

}  // namespace

Draft::Draft(const TableMetadata& table)
    : base(table),
      schema(table.current_schema()),
      spec(table.default_spec()),
      order(default_order(table)),
      properties(table.properties),
      last_column_id(highest_field_id(table)),
      last_partition_id(highest_partition_field_id(table)) {}

AlterPlan plan_alterations(const TableMetadata& table, std::span<const Alteration> alterations) {
  Draft draft(table);
  for (const Alteration& alteration : alterations)
    std::visit([&](const auto& one) { alter(draft, one); }, alteration);
  check_layout(draft);

  std::vector<TableUpdate> updates;
  if (!same_columns(draft.schema, table.current_schema())) {
    check_schema(draft.schema, table.format_version, table.current_schema());
    update_name_mapping(draft);
    choose<AddSchema, SetCurrentSchema>(updates, table.schemas, draft.schema, 0, same_columns);
  }
  if (!same_fields(draft.spec, table.default_spec()))
    choose<AddSpec, SetDefaultSpec>(updates, table.specs, draft.spec, 0, same_fields);
  if (draft.order.fields.empty() && !default_order(table).fields.empty()) {
    updates.emplace_back(SetDefaultSortOrder{0});
  } else if (!same_fields(draft.order, default_order(table))) {
    choose<AddSortOrder, SetDefaultSortOrder>(updates, table.sort_orders, draft.order, 1, same_fields);
  }
  add_property_updates(updates, table.properties, draft.properties);
  if (updates.empty()) draft.effects.clear();
  return {std::move(updates), std::move(draft.effects), std::move(draft.warnings)};
}

void apply_alterations(TableMetadata& table, const AlterPlan& plan) {
  for (const TableUpdate& update : plan.updates) {
    if (const auto* add = std::get_if<AddSchema>(&update)) table.schemas.push_back(add->schema);
    if (const auto* set = std::get_if<SetCurrentSchema>(&update)) table.current_schema_id = set->schema_id;
    if (const auto* add = std::get_if<AddSpec>(&update)) table.specs.push_back(add->spec);
    if (const auto* set = std::get_if<SetDefaultSpec>(&update)) table.default_spec_id = set->spec_id;
    if (const auto* add = std::get_if<AddSortOrder>(&update)) table.sort_orders.push_back(add->order);
    if (const auto* set = std::get_if<SetDefaultSortOrder>(&update))
      table.default_sort_order_id = set->order_id;
    if (const auto* set = std::get_if<SetProperties>(&update)) {
      for (const auto& [key, value] : set->updates) table.properties[key] = value;
    }
    if (const auto* remove = std::get_if<RemoveProperties>(&update)) {
      for (const std::string& key : remove->removals) table.properties.erase(key);
    }
  }
  bind_specs(table.specs, table);
}

void check_spec_may_change(const table::Table& table, const AlterPlan& plan) {
  const auto sets_spec = [](const TableUpdate& update) {
    return std::holds_alternative<SetDefaultSpec>(update);
  };
  if (std::ranges::none_of(plan.updates, sets_spec)) return;
  for (const auto& [name, ref] : table.metadata.refs) {
    if (!ref.is_branch || !table::find_last_upsert(table, table.metadata.find_snapshot(ref.snapshot_id)))
      continue;
    throw Error(
        ErrorKind::usage,
        "the table is upserted, and deletes under a new partition spec would miss the rows that it has, so "
        "each upsert would duplicate a row",
        "Stop the sink with a savepoint, and pass --rewrite: it changes the spec and every file in one "
        "commit.");
  }
}

table::CommitResult alter_table(const table::Table& base, std::span<const Alteration> alterations,
                                const Resources& resources) {
  const auto propose = [&](const table::Table& current, std::int64_t /*now_ms*/) -> table::Proposal {
    if (auto conflict = find_conflict(base.metadata, current.metadata, alterations))
      return {.conflict = std::move(conflict)};
    AlterPlan plan = plan_alterations(current.metadata, alterations);
    check_spec_may_change(current, plan);
    return {.updates = std::move(plan.updates)};
  };
  return table::commit_updates(base, propose, resources);
}

}  // namespace icekeel::edit
