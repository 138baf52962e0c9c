// Partitioning and sort order.

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "edit/alter/draft.h"
#include "edit/definition.h"
#include "format/json/json_writers.h"

namespace icekeel::edit {
namespace {

bool is_void(const PartitionField& field) {
  return field.transform.kind == TransformKind::always_null;
}

bool is_alike(const PartitionField& a, const PartitionField& b) {
  return a.source_ids == b.source_ids && a.transform == b.transform;
}

std::string describe_field(const Draft& draft, const PartitionField& field) {
  const auto source = find_column(draft.schema, field.source_ids.front());
  return describe(field.transform, source ? source->name() : join(field.source_path, "."));
}

/// Version 1 knows a field by its position, so a dropped one stays, as `void`, and a new one goes last.
void add_in_version_1(Draft& draft, PartitionField field) {
  for (auto&& [before, now] : std::views::zip(draft.base.default_spec().fields, draft.spec.fields)) {
    if (!is_void(now) || !is_alike(before, field) || before.name != field.name) continue;
    now = before;  // It was dropped by this same change.
    return;
  }
  for (PartitionField& other : draft.spec.fields) {
    if (is_void(other) && other.name == field.name) other.name += fmt::format("_{}", other.id);
  }
  field.id = ++draft.last_partition_id;
  draft.spec.fields.push_back(std::move(field));
}

/// A field that any spec has had keeps its id, so that readers see one column of partition values.
void add_in_later_versions(Draft& draft, PartitionField field, bool is_named) {
  const PartitionField* namesake = nullptr;
  for (const PartitionSpec& spec : std::views::reverse(draft.base.specs)) {
    for (const PartitionField& old : spec.fields) {
      if (old.name == field.name) namesake = &old;
      if (!is_alike(old, field) || std::ranges::contains(draft.spec.fields, old.id, &PartitionField::id))
        continue;
      field.id = old.id;
      if (!is_named) field.name = old.name;
      draft.spec.fields.push_back(std::move(field));
      return;
    }
  }
  if (namesake != nullptr) {
    refuse(fmt::format("the name '{}' belongs to the partition field {}, now or in the past", field.name,
                       describe_field(draft, *namesake)),
           "Name this one differently with AS, as in: days(ts) as event_day");
  }
  field.id = ++draft.last_partition_id;
  draft.spec.fields.push_back(std::move(field));
}

std::vector<PartitionField>::iterator find_field(Draft& draft, const PartitionTerm& term) {
  std::vector<PartitionField>& fields = draft.spec.fields;
  const std::string typed = describe(term.transform, join(term.column, "."));
  std::vector<std::string> known;
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (is_void(*field)) continue;
    if (field->name == typed) return field;
    known.push_back(describe_field(draft, *field));
  }
  const auto found = std::ranges::find_if(fields, [&](const PartitionField& field) {
    return !is_void(field) && lowercase(describe_field(draft, field)) == lowercase(typed);
  });
  if (found != fields.end()) return found;
  refuse(fmt::format("the table is not partitioned by {}", typed),
         known.empty() ? "It is unpartitioned." : suggest_one_of(typed, known));
}

/// Whether this draft drops the column. A column that was dropped earlier does not count.
bool drops(const Draft& draft, int id) {
  return !find_column(draft.schema, id) &&
         (id > highest_field_id(draft.base) || find_column(draft.base.current_schema(), id));
}

std::string dropped_name(const Draft& draft, int id) {
  return find_column(draft.base.current_schema(), id).transform(&Column::name).value_or("a new column");
}

void check_sources_remain(const Draft& draft) {
  for (const PartitionField& field : draft.spec.fields) {
    if (!drops(draft, field.source_ids.front())) continue;
    refuse(fmt::format("'{}' cannot be dropped: the partition field '{}' needs it",
                       dropped_name(draft, field.source_ids.front()), field.name),
           draft.base.format_version == 1 || is_void(field)
               ? "A partition field of format version 1 stays for good. Rename the column instead."
               : "Pass --drop-partition-field too.");
  }
  for (const SortField& field : draft.order.fields) {
    if (!drops(draft, field.source_ids.front())) continue;
    refuse(fmt::format("'{}' cannot be dropped: the table is sorted by it",
                       dropped_name(draft, field.source_ids.front())),
           "Pass --sort-by or --unsorted too.");
  }
}

/// Java binds every spec to the current schema as it loads a table, and fails on such a pair of names.
void check_old_names(const Draft& draft, const PartitionSpec& spec) {
  const std::vector<Column> before = all_columns(draft.base.current_schema());
  for (const Column& column : all_columns(draft.schema)) {
    const auto field = std::ranges::find(spec.fields, column.name(), &PartitionField::name);
    if (field == spec.fields.end() || field->source_ids.front() == column.field->id) continue;
    const auto old = std::ranges::find(before, column.name(), &Column::name);
    if (old != before.end() && old->field->id == column.field->id) continue;
    refuse(fmt::format("a column cannot be named '{}': so is a field of the partition spec {}", field->name,
                       spec.id),
           "Other engines could no longer load the table. Choose another name.");
  }
}

}  // namespace

void alter(Draft& draft, const AddPartitionField& add) {
  PartitionField field = bind_partition_term(add.term, draft.schema, /*is_evolution=*/true);
  for (const PartitionField& other : draft.spec.fields) {
    if (!is_alike(other, field)) continue;
    if (add.term.name.empty() || add.term.name == other.name) return;
    refuse(fmt::format("{} is already the partition field '{}'", describe_field(draft, field), other.name),
           "To rename it, drop it and add it again.");
  }
  draft.effects.push_back("partition new files by " + describe_field(draft, field));
  if (draft.base.format_version == 1) return add_in_version_1(draft, std::move(field));
  add_in_later_versions(draft, std::move(field), !add.term.name.empty());
}

void alter(Draft& draft, const DropPartitionField& drop) {
  const auto field = find_field(draft, drop.term);
  draft.effects.push_back("stop partitioning new files by " + describe_field(draft, *field));
  if (draft.base.format_version == 1) {
    field->transform = {.kind = TransformKind::always_null};
  } else {
    draft.spec.fields.erase(field);
  }
}

void alter(Draft& draft, const SortBy& sort) {
  SortOrder order = bind_sort_terms(sort.terms, draft.schema);
  if (same_fields(order, draft.order)) return;
  draft.effects.push_back(order.fields.empty() ? "leave new files unsorted"
                                               : "sort new files by " + describe(order, draft.schema));
  draft.order = std::move(order);
}

void check_layout(Draft& draft) {
  check_sources_remain(draft);
  if (!same_fields(draft.spec, draft.base.default_spec())) check_spec(draft.spec, draft.schema);
  for (const PartitionSpec& spec : draft.base.specs) {
    check_old_names(draft, spec);
    for (const PartitionField& field : spec.fields) {
      if (!drops(draft, field.source_ids.front())) continue;
      draft.warnings.push_back(
          fmt::format("the older partition spec {} uses '{}', and some engines cannot read a table whose "
                      "specs name a dropped column",
                      spec.id, dropped_name(draft, field.source_ids.front())));
    }
  }
}

}  // namespace icekeel::edit
