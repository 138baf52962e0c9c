#include "plan/planners/landing.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/error.h"
#include "base/units.h"
#include "format/values/transform_sources.h"

namespace icekeel::plan {
namespace {

/// Whether rows with equal values of `from` always have equal values of `to`.
bool determines(const PartitionField& from, const PartitionField& to) {
  if (from.source_ids != to.source_ids || !can_transform(from.transform, to.source_type) ||
      !can_transform(to.transform, to.source_type))
    return false;
  const Transform& fine = from.transform;
  const Transform& coarse = to.transform;
  if (fine == coarse || fine.kind == TransformKind::identity) return true;
  if (fine.is_temporal() && coarse.is_temporal()) return coarse.kind < fine.kind;
  if (fine.kind != coarse.kind || fine.parameter <= 0 || coarse.parameter <= 0) return false;
  if (fine.kind == TransformKind::bucket) return fine.parameter % coarse.parameter == 0;
  const bool is_prefix = to.source_type.kind == TypeKind::string || to.source_type.kind == TypeKind::binary;
  return is_prefix ? coarse.parameter < fine.parameter : coarse.parameter % fine.parameter == 0;
}

}  // namespace

Value coarsen(const PartitionField& field, const Transform& to, const Value& value) {
  if (to.kind == TransformKind::always_null || is_null(value)) return {};
  if (field.transform == to) return value;
  if (field.transform.kind == TransformKind::identity || to.kind == TransformKind::truncate)
    return apply_transform(to, field.source_type, value);
  const std::int64_t ordinal = std::get<std::int64_t>(value);
  if (to.kind == TransformKind::bucket) return ordinal % to.parameter;
  const std::int64_t day =
      divide_down(period_start_seconds(field.transform.kind, ordinal), day_ms / second_ms);
  return apply_transform(to, {.kind = TypeKind::date}, day);
}

std::optional<PartitionKey> target_partition(const PartitionSpec& from, const PartitionKey& key,
                                             const PartitionSpec& to) {
  const std::vector<Value> values = decode_key(key);
  if (values.size() != from.fields.size()) return std::nullopt;
  PartitionKey landing;
  for (const PartitionField& field : to.fields) {
    if (field.transform.kind == TransformKind::always_null) {
      append_to_key(landing, Value());
      continue;
    }
    const auto source =
        std::ranges::find_if(from.fields, [&](const PartitionField& old) { return determines(old, field); });
    if (source == from.fields.end()) return std::nullopt;
    try {
      append_to_key(landing, coarsen(*source, field.transform, values[source - from.fields.begin()]));
    } catch (const Error&) {
      return std::nullopt;  // The value is out of the transform's range.
    }
  }
  return landing;
}

}  // namespace icekeel::plan
