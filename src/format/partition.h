#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/fwd.h"
#include "format/values/transform.h"

namespace icekeel::inline format {

/// One field of a partition spec.
struct PartitionField {
  int id = 0;
  std::string name;
  Transform transform;
  /// More than one only for a transform that we do not know.
  std::vector<int> source_ids;

  // Bound from the newest schema that has the source column. If none has, the types are `unknown`.
  std::vector<std::string> source_path;
  Type source_type;
  Type type;
  /// The source column is not in the current schema, so no filter can name it.
  bool source_dropped = true;
};

/// A partition spec.
struct PartitionSpec {
  int id = 0;
  std::vector<PartitionField> fields;

  /// True also when every field is `void`, which is how version 1 drops a field.
  bool is_unpartitioned() const;
  bool has_unknown_transform() const;
};

/// "day(ts), bucket(16, id)", or "unpartitioned".
std::string describe(const PartitionSpec& spec);

/// A partition's values as bytes that are equal exactly when the values are. A partition is identified by
/// its spec's id and this key, never by its text or its folder.
using PartitionKey = std::string;

/// Adds the value of the next field.
void append_to_key(PartitionKey& key, const Value& value);
std::vector<Value> decode_key(std::string_view key);
/// Compares two partitions by value, field by field.
std::strong_ordering compare_keys(std::string_view a, std::string_view b);

/// Returns "ts_day=2026-01-31/country=DE", or "(unpartitioned)". This is for display only, since two
/// partitions may have the same label.
std::string partition_label(const PartitionSpec& spec, std::string_view key);
/// Returns one field's value in human-readable form. Numbers and booleans keep their JSON types.
Json partition_value_json(const PartitionField& field, const Value& value);
/// {"ts_day": "2026-01-31", "country": "DE"}.
Json partition_json(const PartitionSpec& spec, std::string_view key);

}  // namespace icekeel::inline format
