#include "rows/write/partitioner.h"

#include <arrow/array/array_binary.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "format/values/transform_sources.h"
#include "rows/values.h"
#include "rows/write/encode/parquet_writer.h"

namespace icekeel::rows {
namespace {

/// One partition field's values for the rows of one batch.
class FieldReader {
 public:
  /// `sources` is null for `void`.
  FieldReader(const PartitionField& field, const ArrayPtr& sources)
      : field_(field), sources_(sources ? without_dictionary(sources) : nullptr) {}

  /// Floats are left out, since the library takes the two zeros for equal.
  bool is_constant() const {
    if (!sources_) return true;
    return !arrow::is_floating(sources_->type_id()) &&
           sources_->RangeEquals(0, sources_->length() - 1, 1, *sources_);
  }

  void append(std::int32_t row, PartitionKey& key) {
    if (!sources_ || sources_->IsNull(row)) return append_to_key(key, {});
    switch (field_.source_type.kind) {
      case TypeKind::string:
      case TypeKind::binary:
        return append_bytes(static_cast<const arrow::BinaryArray&>(*sources_).GetView(row), key);
      case TypeKind::uuid:
      case TypeKind::fixed:
        return append_bytes(static_cast<const arrow::FixedSizeBinaryArray&>(*sources_).GetView(row), key);
      default:
        append_to_key(key, apply_transform(field_.transform, field_.source_type, value_at(*sources_, row)));
    }
  }

 private:
  /// As `apply_transform`, without a new string for each row.
  void append_bytes(std::string_view bytes, PartitionKey& key) {
    const Transform& transform = field_.transform;
    if (transform.kind == TransformKind::bucket)
      return append_to_key(key, bucket_of(bytes, transform.parameter));
    if (transform.kind == TransformKind::truncate)
      bytes = truncate_bytes(field_.source_type, bytes, transform.parameter);
    std::get<std::string>(scratch_) = bytes;
    append_to_key(key, scratch_);
  }

  const PartitionField& field_;
  ArrayPtr sources_;
  Value scratch_ = std::string();
};

Type source_type(const PartitionField& field, const Schema& schema) {
  const auto refusal = [&](const std::string& reason) {
    return Error(ErrorKind::unsupported, fmt::format("the partition field '{}' {}", field.name, reason),
                 "Drop the field from the table's partitioning, or write with another engine.");
  };
  if (field.transform.kind == TransformKind::unknown)
    throw refusal(
        fmt::format("has the transform {}, which this release does not know", field.transform.unknown_name));
  const auto column = field.source_ids.empty() ? std::nullopt : find_column(schema, field.source_ids.front());
  if (!column || column->repeated) throw refusal("comes from a column that the rows do not have");
  const Type& type = column->field->type;
  if (!can_transform(field.transform, type))
    throw refusal(
        fmt::format("applies {} to {}, which has no meaning", to_string(field.transform), to_string(type)));
  return type;
}

bool is_void(const PartitionField& field) {
  return field.transform.kind == TransformKind::always_null;
}

}  // namespace

Partitioner::Partitioner(const PartitionSpec& spec, const Schema& schema)
    : fields_(spec.fields), columns_(schema.fields) {
  for (PartitionField& field : fields_) {
    if (!is_void(field)) field.source_type = source_type(field, schema);
  }
}

std::vector<PartitionRows> Partitioner::split(const Batch& batch) const {
  std::vector<FieldReader> readers;
  for (const PartitionField& field : fields_)
    readers.emplace_back(field,
                         is_void(field) ? nullptr : field_values(columns_, batch, field.source_ids.front()));
  std::vector<PartitionRows> groups;
  std::unordered_map<PartitionKey, std::size_t> group_of;
  PartitionKey key;
  if (batch.rows > 0 && std::ranges::all_of(readers, &FieldReader::is_constant)) {
    for (FieldReader& reader : readers) reader.append(0, key);
    return {{std::move(key), every_row(batch)}};
  }
  std::size_t current = 0;
  for (std::int32_t row = 0; row < batch.rows; ++row) {
    key.clear();
    for (FieldReader& reader : readers) reader.append(row, key);
    // Neighbours often share a partition, which saves the look-up.
    if (groups.empty() || key != groups[current].partition) {
      current = group_of.try_emplace(key, groups.size()).first->second;
      if (current == groups.size()) groups.push_back({.partition = key});
    }
    groups[current].rows.push_back(row);
  }
  return groups;
}

}  // namespace icekeel::rows
