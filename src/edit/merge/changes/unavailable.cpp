#include "edit/merge/changes/unavailable.h"

#include <arrow/array.h>

#include <algorithm>
#include <ranges>

#include "input/feeds/change.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::edit {

bool can_be_unavailable(const Type& type) {
  return type.kind == TypeKind::string || type.kind == TypeKind::binary || type.kind == TypeKind::list ||
         type.kind == TypeKind::map;
}

bool is_unavailable(const Type& type, const arrow::Array& values, std::int64_t row) {
  if (!can_be_unavailable(type) || values.IsNull(row)) return false;
  if (!type.is_nested())
    return static_cast<const arrow::BinaryArray&>(values).GetView(row) == input::unavailable_value;
  const auto& lists = static_cast<const arrow::ListArray&>(values);
  const std::int64_t length = lists.value_length(row);
  if (length != 1 && length != std::ssize(input::unavailable_value)) return false;
  const rows::ArrayPtr elements = rows::repeated_children(values).front();
  const Type& element = type.fields.front().type;
  if (length == 1) return is_unavailable(element, *elements, lists.value_offset(row));
  // An array of numbers gets the placeholder's bytes.
  return (element.kind == TypeKind::int32 || element.kind == TypeKind::int64) &&
         std::ranges::all_of(std::views::iota(0L, length), [&](std::int64_t i) {
           return rows::value_at(*elements, lists.value_offset(row) + i) ==
                  Value(std::int64_t{input::unavailable_value[i]});
         });
}

std::vector<std::size_t> columns_with_unavailable(const std::vector<Field>& fields, const rows::Batch& rows) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto has_it = [&](std::int64_t row) {
      return is_unavailable(fields[i].type, *rows.columns[i], row);
    };
    if (can_be_unavailable(fields[i].type) && std::ranges::any_of(std::views::iota(0L, rows.rows), has_it))
      found.push_back(i);
  }
  return found;
}

}  // namespace icekeel::edit
