#include "format/metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "format/values/transform_sources.h"

namespace icekeel::inline format {
namespace {

template <typename Item>
const Item* find_by_id(const std::vector<Item>& items, int id) {
  const auto found = std::ranges::find(items, id, &Item::id);
  return found == items.end() ? nullptr : &*found;
}

/// Binds the fields whose source is in `schema`, and leaves the others in `unbound`.
void bind_from(const Schema& schema, bool is_current, std::multimap<int, PartitionField*>& unbound) {
  if (unbound.empty()) return;
  for (const Column& column : all_columns(schema)) {
    if (column.field->type.is_nested()) continue;
    const auto [first, last] = unbound.equal_range(column.field->id);
    for (PartitionField* field : std::ranges::subrange(first, last) | std::views::values) {
      field->source_path = column.path;
      field->source_type = column.field->type;
      field->source_dropped = !is_current;
      field->type = result_type(field->transform, field->source_type);
    }
    unbound.erase(first, last);
  }
}

}  // namespace

std::string_view to_string(Operation operation) {
  constexpr std::array<std::string_view, 4> names = {"append", "replace", "overwrite", "delete"};
  return names.at(std::to_underlying(operation));
}

std::optional<std::int64_t> Snapshot::summary_count(std::string_view key) const {
  const auto count = find_property(summary, key).and_then(parse_integer);
  return count && *count >= 0 && *count <= limits::magnitude ? count : std::nullopt;
}

const Schema& TableMetadata::current_schema() const {
  return *find_schema(current_schema_id);
}
const PartitionSpec& TableMetadata::default_spec() const {
  return *find_spec(default_spec_id);
}
const Schema* TableMetadata::find_schema(int id) const {
  return find_by_id(schemas, id);
}
const PartitionSpec* TableMetadata::find_spec(int id) const {
  return find_by_id(specs, id);
}
const SortOrder* TableMetadata::find_sort_order(int id) const {
  return find_by_id(sort_orders, id);
}

const Snapshot* TableMetadata::find_snapshot(std::optional<std::int64_t> id) const {
  const auto found = id ? snapshot_positions.find(*id) : snapshot_positions.end();
  return found == snapshot_positions.end() ? nullptr : &snapshots[found->second];
}

std::optional<std::string> TableMetadata::id_text(std::optional<std::int64_t> id) const {
  if (!id) return std::nullopt;
  const bool is_wrapped = has_unsigned_ids && find_snapshot(id) != nullptr;
  return is_wrapped ? std::to_string(static_cast<std::uint64_t>(*id)) : std::to_string(*id);
}

void bind_specs(std::span<PartitionSpec> specs, const TableMetadata& metadata) {
  std::multimap<int, PartitionField*> unbound;
  for (PartitionSpec& spec : specs) {
    for (PartitionField& field : spec.fields) {
      field.type = result_type(field.transform, Type{});
      unbound.emplace(field.source_ids.front(), &field);
    }
  }
  bind_from(metadata.current_schema(), /*is_current=*/true, unbound);
  for (const Schema& schema : std::views::reverse(metadata.schemas)) {
    bind_from(schema, /*is_current=*/false, unbound);
  }
}

bool can_sort_by(const SortOrder& order, const Schema& schema) {
  return std::ranges::all_of(order.fields, [&](const SortField& field) {
    const auto column = find_column(schema, field.source_ids.at(0));
    return column && !column->repeated && can_transform(field.transform, column->field->type);
  });
}

std::string describe(const SortOrder& order, const Schema& schema) {
  if (order.fields.empty()) return "unsorted";
  std::map<int, std::string> names;
  for (const Column& column : all_columns(schema)) names[column.field->id] = column.name();
  std::vector<std::string> terms;
  for (const SortField& field : order.fields) {
    const int id = field.source_ids.front();
    const std::string column = names.contains(id) ? names[id] : fmt::format("<dropped column {}>", id);
    terms.push_back(fmt::format("{} {} NULLS {}", describe(field.transform, column),
                                field.descending ? "DESC" : "ASC", field.nulls_first ? "FIRST" : "LAST"));
  }
  return join(terms, ", ");
}

}  // namespace icekeel::inline format
