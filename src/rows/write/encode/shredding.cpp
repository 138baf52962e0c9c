#include "rows/write/encode/shredding.h"

#include <arrow/array/array_nested.h>

#include <algorithm>

#include "base/error.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

/// The levels inside an optional field: a slot that is null stays at the level that it had reached.
Levels without_nulls(const arrow::Array& array, Levels levels) {
  const std::int16_t defined = levels.defined++;
  if (array.null_count() == 0) {
    for (std::int16_t& level : levels.definition)
      level = static_cast<std::int16_t>(level + (level == defined ? 1 : 0));
    return levels;
  }
  // These loops have no branch that depends on a null, since it would often be mispredicted.
  const std::size_t values = levels.positions.size();
  std::vector<std::int16_t> is_valid(values + 1);
  const std::uint8_t* const bits = array.null_bitmap_data();
  const std::int64_t offset = array.offset();
  std::int32_t* const positions = levels.positions.data();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < values; ++i) {
    const std::int32_t position = positions[kept] = positions[i];
    kept += is_valid[i] = arrow::bit_util::GetBit(bits, offset + position) ? 1 : 0;
  }
  levels.positions.resize(kept);
  if (values == levels.definition.size()) {
    for (std::size_t i = 0; i < values; ++i)
      levels.definition[i] = static_cast<std::int16_t>(defined + is_valid[i]);
    return levels;
  }
  for (std::size_t seen = 0; std::int16_t& level : levels.definition) {
    const int has_value = level == defined ? 1 : 0;
    level = static_cast<std::int16_t>(level + (has_value & is_valid[seen]));
    seen += has_value;
  }
  return levels;
}

/// The levels of an optional top-level field, for rows that follow one another. A null costs next to nothing.
Levels levels_of_range(const arrow::Array& array, std::span<const std::int32_t> rows) {
  const ArrayPtr range = array.Slice(rows.front(), std::ssize(rows));
  Levels levels{.definition = std::vector<std::int16_t>(rows.size()),
                .positions = std::vector<std::int32_t>(rows.size() - range->null_count()),
                .defined = 1};
  visit_valid_rows(*range, [first = rows.front(), definition = levels.definition.data(),
                            position = levels.positions.data()](std::int64_t row) mutable {
    definition[row] = 1;
    *position++ = first + static_cast<std::int32_t>(row);
  });
  return levels;
}

/// The levels of the entries of a list or a map.
Levels entries_of(const arrow::ListArray& lists, const Levels& outer) {
  const std::int32_t* const offsets = lists.raw_value_offsets();
  std::size_t entries = 0;
  for (const std::int32_t list : outer.positions) entries += offsets[list + 1] - offsets[list];
  const auto defined = static_cast<std::int16_t>(outer.defined + 1);
  const auto depth = static_cast<std::int16_t>(outer.depth + 1);
  // Most slots continue a list, so only the first of each is set below.
  Levels inner{.definition = std::vector(outer.definition.size() + entries, defined),
               .repetition = std::vector(outer.definition.size() + entries, depth),
               .positions = std::vector<std::int32_t>(entries),
               .defined = defined,
               .depth = depth};
  std::size_t slots = 0;
  const std::int32_t* list = outer.positions.data();
  std::int32_t* position = inner.positions.data();
  for (std::size_t slot = 0; slot < outer.definition.size(); ++slot) {
    if (outer.depth == 0) {
      inner.repetition[slots] = 0;
    } else {
      inner.repetition[slots] = outer.repetition[slot];
    }
    std::int32_t length = 0;
    if (outer.definition[slot] == outer.defined) {
      const std::int32_t first = offsets[*list];
      length = offsets[*list++ + 1] - first;
      for (std::int32_t i = 0; i < length; ++i) *position++ = first + i;
    }
    inner.definition[slots] = length > 0 ? defined : outer.definition[slot];
    slots += std::max(length, 1);
  }
  inner.definition.resize(slots);
  inner.repetition.resize(slots);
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

                   .positions = {rows.begin(), rows.end()}};
  const bool is_range = !rows.empty() && std::ranges::adjacent_find(rows, [](std::int32_t a, std::int32_t b) {
                                           return b != a + 1;
                                         }) == rows.end();
  std::optional<Levels> all_present;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    const arrow::Array& array = *batch.columns[i];
    const bool is_full = !field.required && field.type.kind != TypeKind::unknown && array.null_count() == 0;
    if (!is_full && is_range && !field.required && field.type.kind != TypeKind::unknown) {
      with_context(fmt::format("column '{}'", field.name),
                   [&] { shred_values(field.type, array, levels_of_range(array, rows), visit); });
      continue;
    }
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
