#include "lab/run.h"

#include <map>

#include "edit/rows/row_change.h"
#include "format/table_properties.h"
#include "lab/crud.h"
#include "lab/damage.h"
#include "lab/fill.h"
#include "lab/merge.h"

namespace icekeel::lab {
namespace {

/// What the checks need to know of a table that may not exist yet.
struct Outline {
  Schema schema;
  int format_version = 0;
  Properties properties;
};
using Outlines = std::map<catalog::TableId, Outline>;

bool is_in_catalog(const Lab& lab, const catalog::TableId& id) {
  return lab.catalog && lab.catalog->has_table(id);
}

table::Table load_existing(const Lab& lab, const catalog::TableId& id) {
  if (!lab.catalog) {
    throw Error(ErrorKind::not_found, fmt::format("there is no table {}, nor any catalog yet", to_string(id)),
                "Check --catalog, or create the table earlier in the spec.");
  }
  table::Table table = table::load_table(
      {.name = {.catalog = lab.catalog->name(), .id = id, .text = to_string(id)}, .catalog = lab.catalog},
      lab.access);
  table::check_writable(table);
  return table;
}

void check_create(const Lab& lab, const catalog::TableId& id, const CreateStep& step, Outlines& outlines) {
  if (outlines.contains(id) || is_in_catalog(lab, id)) {
    if (!lab.replaces) {
      throw Error(ErrorKind::usage, fmt::format("the table {} already exists", to_string(id)),
                  "Pass --replace to drop it first, which keeps its files; or choose another --namespace.");
    }
    if (lab.catalog) lab.catalog->check_can(catalog::NameChange::drop);
  } else if (lab.catalog) {
    lab.catalog->choose_table_location(id, {}, catalog::EmptyFolder::required);
  }
  outlines[id] = {edit::define_table(id, step.definition).schema, step.definition.format_version,
                  step.definition.properties};
}

void require_delete_files(const Outline& table) {
  if (table.format_version < 2)
    throw Error(ErrorKind::usage, "a table of format version 1 has no delete files",
                "Use format_version 2 or 3.");
}

void check_write_mode(const Outline& table, std::string_view command) {
  const std::string key = table_property::row_level(command).mode.key;
  const auto mode = find_property(table.properties, key);
  with_context("the table property " + key, [&] {
    if (mode && edit::parse_write_mode(*mode) == edit::WriteMode::merge_on_read) require_delete_files(table);
  });
}

void check_step(const Lab& lab, const LabStep& step, Outlines& outlines) {
  if (const auto* create = std::get_if<CreateStep>(&step.work))
    return check_create(lab, step.table, *create, outlines);
  if (!outlines.contains(step.table)) {
    const table::Table table = load_existing(lab, step.table);
    outlines[step.table] = {table.metadata.current_schema(), table.metadata.format_version,
                            table.metadata.properties};
  }
  const Outline& table = outlines[step.table];
  if (const auto* merge = std::get_if<MergeStep>(&step.work)) {
    check_merge(*merge, table.schema);
    merge->has_equality_deletes ? require_delete_files(table) : check_write_mode(table, "merge");
  } else if (const auto* crud = std::get_if<CrudStep>(&step.work)) {
    check_crud(*crud, table.schema);
    for (const RowStatement& statement : crud->statements)
      check_write_mode(table, statement.assignments ? "update" : "delete");
  } else if (const auto* harm = std::get_if<DamageStep>(&step.work)) {
    if (harm->kind == DamageKind::dangling_delete) require_delete_files(table);
  }
}

table::Table create_anew(const Lab& lab, const catalog::TableId& id, const CreateStep& step) {
  if (lab.replaces && lab.catalog->has_table(id)) {
    const std::string metadata = lab.catalog->drop_table(id);
    lab.resources.events.warn(
        fmt::format("dropped {}, and kept its files; its metadata is {}", to_string(id), metadata));
  }
  // No commit may be older than its table.
  const Resources backdated{.events = lab.resources.events,
                            .clock = [&] { return lab.resources.clock() - step.filling.age_ms(0); }};
  return edit::create_table(lab.catalog, id, step.definition, backdated);
}

LabResult run_step(const Lab& lab, const LabStep& step, SeededRng rng, std::int64_t now_ms) {
  const auto* create = std::get_if<CreateStep>(&step.work);
  LabTable lab_table{
      create != nullptr ? create_anew(lab, step.table, *create) : load_existing(lab, step.table),
      lab.resources, rng, now_ms};
  if (create != nullptr) fill(lab_table, create->generators, create->filling);
  if (const auto* ingest = std::get_if<IngestStep>(&step.work))
    fill(lab_table, inferred_generators(lab_table.table.metadata), ingest->filling);
  if (const auto* crud = std::get_if<CrudStep>(&step.work)) run_crud(lab_table, *crud);
  if (const auto* merge = std::get_if<MergeStep>(&step.work)) run_merge(lab_table, *merge);
  if (const auto* harm = std::get_if<DamageStep>(&step.work)) damage(lab_table, *harm);
  return std::move(lab_table.result);
}

}  // namespace

void check_lab(const LabSpec& spec, const Lab& lab) {
  Outlines outlines;
  for (const LabStep& step : spec.steps) with_context(step.label, [&] { check_step(lab, step, outlines); });
}

table::CommitOutcome run_lab(const LabSpec& spec, const Lab& lab,
                             const std::function<void(const LabStep&, const LabResult&)>& on_step) {
  const std::int64_t now_ms = spec.now_ms.value_or(lab.resources.clock());
  for (std::size_t i = 0; i < spec.steps.size(); ++i) {
    const LabStep& step = spec.steps[i];
    const LabResult result =
        with_context(step.label, [&] { return run_step(lab, step, SeededRng(spec.seed).branch(i), now_ms); });
    on_step(step, result);
    if (result.outcome != table::CommitOutcome::committed) return result.outcome;
  }
  return table::CommitOutcome::committed;
}

}  // namespace icekeel::lab
