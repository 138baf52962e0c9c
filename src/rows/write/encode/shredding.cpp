#include "rows/write/encode/shredding.h"

#include <arrow/array/array_nested.h>

#include <algorithm>

#include "base/error.h"

namespace icekeel::rows {
namespace {

/// The levels inside an optional field: a slot that is null stays at the level that it had reached.
Levels without_nulls(const arrow::Array& array, Levels levels) {
  const bool has_nulls = array.null_count() > 0;
  if (!has_nulls) {
    for (std::int16_t& level : levels.definition)
      level = static_cast<std::int16_t>(level + (level == levels.defined ? 1 : 0));
  } else {
    std::size_t seen = 0;
    std::size_t kept = 0;
    for (std::int16_t& level : levels.definition) {
      if (level != levels.defined) continue;
      const std::int32_t position = levels.positions[seen++];
      if (array.IsNull(position)) continue;
      ++level;
      levels.positions[kept++] = position;
    }
    levels.positions.resize(kept);
  }
  ++levels.defined;
  return levels;
}

/// The levels of the entries of a list or a map.
Levels entries_of(const arrow::ListArray& lists, const Levels& outer) {
  Levels inner{.defined = static_cast<std::int16_t>(outer.defined + 1),
               .depth = static_cast<std::int16_t>(outer.depth + 1)};
  std::size_t seen = 0;
  for (std::size_t slot = 0; slot < outer.definition.size(); ++slot) {
    inner.repetition.push_back(outer.repetition[slot]);
    inner.definition.push_back(outer.definition[slot]);
    if (outer.definition[slot] != outer.defined) continue;
    const std::int32_t list = outer.positions[seen++];
    const std::int32_t length = lists.value_length(list);
    if (length == 0) continue;
    inner.definition.back() = inner.defined;
    inner.definition.insert(inner.definition.end(), length - 1, inner.defined);
    inner.repetition.insert(inner.repetition.end(), length - 1, inner.depth);
    for (std::int32_t i = 0; i < length; ++i) inner.positions.push_back(lists.value_offset(list) + i);
  }
  return inner;
}

void require_values(const arrow::Array& array, const Levels& levels) {
  if (array.null_count() == 0) return;
  if (std::ranges::any_of(levels.positions, [&](std::int32_t position) { return array.IsNull(position); })) {
    throw Error(ErrorKind::invalid, "it is required, and a row has a null there",
                "Give every row a value, or make the column optional.");
  }
}

void shred_field(const Field& field, const arrow::Array& array, const Levels& outer,
                 const LeafVisitor& visit);

void shred_struct(const std::vector<Field>& fields, const arrow::Array& array, const Levels& levels,
                  const LeafVisitor& visit) {
  const auto& parts = static_cast<const arrow::StructArray&>(array);
  for (int i = 0; i < std::ssize(fields); ++i) shred_field(fields[i], *parts.field(i), levels, visit);
}

void shred_values(const Type& type, const arrow::Array& array, const Levels& levels,
                  const LeafVisitor& visit) {
  if (type.kind == TypeKind::structure || (type.kind == TypeKind::variant && !type.fields.empty())) {
    shred_struct(type.fields, array, levels, visit);
  } else if (type.kind == TypeKind::variant) {
    for (const char* name : {"metadata", "value"}) {
      const Field part{.name = name, .type = {.kind = TypeKind::binary}, .required = true};
      shred_field(part, *static_cast<const arrow::StructArray&>(array).GetFieldByName(name), levels, visit);
    }
  } else if (type.is_nested()) {
    const auto& lists = static_cast<const arrow::ListArray&>(array);
    const Levels entries = entries_of(lists, levels);
    type.kind == TypeKind::list ? shred_field(type.fields[0], *lists.values(), entries, visit)
                                : shred_struct(type.fields, *lists.values(), entries, visit);
  } else {
    visit(type, array, levels);
  }
}

void shred_field(const Field& field, const arrow::Array& array, const Levels& outer,
                 const LeafVisitor& visit) {
  if (field.type.kind == TypeKind::unknown) return;
  try {
    if (field.required) {
      require_values(array, outer);
      shred_values(field.type, array, outer, visit);
    } else {
      shred_values(field.type, array, without_nulls(array, outer), visit);
    }
  } catch (Error& error) {
    error.add_context(fmt::format("column '{}'", field.name));
    throw;
  }
}

}  // namespace

void shred(const Schema& schema, const Batch& batch, std::span<const std::int32_t> rows,
           const LeafVisitor& visit) {
  const Levels top{.definition = std::vector<std::int16_t>(rows.size()),
                   .repetition = std::vector<std::int16_t>(rows.size()),
                   .positions = {rows.begin(), rows.end()}};
  std::optional<Levels> all_present;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    const arrow::Array& array = *batch.columns[i];
    const bool is_full = !field.required && field.type.kind != TypeKind::unknown && array.null_count() == 0;
    if (!is_full) {
      shred_field(field, array, top, visit);
      continue;
    }
    if (!all_present) all_present = without_nulls(array, top);
    with_context(fmt::format("column '{}'", field.name),
                 [&] { shred_values(field.type, array, *all_present, visit); });
  }
}

}  // namespace icekeel::rows
