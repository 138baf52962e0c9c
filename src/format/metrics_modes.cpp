#include "format/metrics_modes.h"

#include "base/text.h"
#include "format/table_properties.h"

namespace icekeel::inline format {
namespace {

/// The first `limit` columns that can have metrics. A struct's own columns come before those inside them.
void infer_modes(const std::vector<Field>& fields, std::int64_t limit, MetricsModes& modes) {
  for (const Field& field : fields) {
    if (!field.type.is_nested() && std::ssize(modes.by_field_id) < limit)
      modes.by_field_id[field.id] = usual_metrics;
  }
  for (const Field& field : fields) infer_modes(field.type.fields, limit, modes);
}

MetricsModes default_modes(const TableMetadata& metadata) {
  if (const auto text = table_property::default_metrics_mode.find(metadata.properties))
    return {.otherwise = parse_metrics_mode(*text).value_or(usual_metrics)};

  const auto text = find_property(metadata.properties, table_property::max_inferred_metrics_columns.key);
  const std::int64_t stated = parse_integer(trim(text.value_or(""))).value_or(-1);
  const std::int64_t limit = stated < 0 ? table_property::max_inferred_metrics_columns.default_value : stated;
  MetricsModes modes;
  infer_modes(metadata.current_schema().fields, limit, modes);
  if (std::ssize(all_columns(metadata.current_schema())) <= limit) modes.otherwise = usual_metrics;
  return modes;
}

bool keeps_order(const Transform& transform) {
  return transform.kind == TransformKind::identity || transform.kind == TransformKind::truncate ||
         transform.is_temporal();
}

}  // namespace

std::optional<MetricsMode> parse_metrics_mode(std::string_view text) {
  const std::string name = lowercase(trim(text));
  if (name == "none") return MetricsMode{};
  if (name == "counts") return MetricsMode{.has_counts = true};
  if (name == "full") return full_metrics;
  constexpr std::string_view opening = "truncate(";
  if (!name.starts_with(opening) || !name.ends_with(')')) return std::nullopt;
  const auto length = parse_integer(name.substr(opening.size(), name.size() - opening.size() - 1));
  if (length.value_or(0) <= 0) return std::nullopt;
  return MetricsMode{.has_counts = true, .has_bounds = true, .bound_length = *length};
}

MetricsMode MetricsModes::of(int field_id) const {
  const auto found = by_field_id.find(field_id);
  return found == by_field_id.end() ? otherwise : found->second;
}

MetricsModes metrics_modes(const TableMetadata& metadata) {
  MetricsModes modes = default_modes(metadata);
  // Sorting by a column is of little use unless it has bounds.
  if (const SortOrder* order = metadata.find_sort_order(metadata.default_sort_order_id)) {
    for (const SortField& field : order->fields) {
      if (!keeps_order(field.transform) || field.source_ids.empty()) continue;
      modes.by_field_id[field.source_ids.front()] =
          modes.otherwise.has_bounds ? modes.otherwise : usual_metrics;
    }
  }
  for (const Column& column : all_columns(metadata.current_schema())) {
    if (const auto text =
            find_property(metadata.properties, table_property::column_metrics_mode.key(column.name())))
      modes.by_field_id[column.field->id] = parse_metrics_mode(*text).value_or(modes.otherwise);
  }
  return modes;
}

}  // namespace icekeel::inline format
