#include "format/partition.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/unknown_partition.h"

namespace icekeel::inline format {
namespace {

bool is_void(const PartitionField& field) {
  return field.transform.kind == TransformKind::always_null;
}

constexpr char unknown_tag = std::variant_size_v<Value>;

bool is_at_unknown(const ByteReader& reader) {
  return reader.rest().starts_with(unknown_tag);
}

/// Each value is the index of its alternative, then the alternative. An unknown value is only its tag.
Value take_value(ByteReader& reader) {
  switch (reader.take<std::uint8_t>()) {
    case 0:
    case unknown_tag: return {};
    case 1: return reader.take<std::uint8_t>() != 0;
    case 2: return reader.take<std::int64_t>();
    case 3: return reader.take<double>();
    case 4: return reader.take<Int128>();
    default: return std::string(reader.take_text());
  }
}

}  // namespace

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields, is_void);
}

bool PartitionSpec::has_unknown_transform() const {
  return std::ranges::any_of(
      fields, [](const PartitionField& field) { return field.transform.kind == TransformKind::unknown; });
}

std::string describe(const PartitionSpec& spec) {
  std::vector<std::string> terms;
  for (const PartitionField& field : spec.fields) {
    if (is_void(field)) continue;
    terms.push_back(
        describe(field.transform, field.source_path.empty() ? field.name : join(field.source_path, ".")));
  }
  return terms.empty() ? "unpartitioned" : join(terms, ", ");
}

void append_to_key(PartitionKey& key, const Value& value) {
  key += static_cast<char>(value.index());
  std::visit(
      [&]<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::string>) {
          append_counted(key, held);
        } else if constexpr (std::is_same_v<Held, double>) {
          // The spec counts every NaN as one partition, and -0.0 and 0.0 as two.
          append(key, std::isnan(held) ? std::numeric_limits<double>::quiet_NaN() : held);
        } else if constexpr (!std::is_same_v<Held, std::monostate>) {
          append(key, held);
        }
      },
      value);
}

std::vector<Value> decode_key(std::string_view key) {
  std::vector<Value> values;
  for (ByteReader reader(key); !reader.at_end();) values.push_back(take_value(reader));
  return values;
}

void append_unknown_to_key(PartitionKey& key) {
  key += unknown_tag;
}

bool has_unknown_value(std::string_view key) {
  return key.contains(unknown_tag) && std::ranges::contains(unknown_values(key), true);
}

std::vector<bool> unknown_values(std::string_view key) {
  std::vector<bool> unknown;
  for (ByteReader reader(key); !reader.at_end(); take_value(reader)) unknown.push_back(is_at_unknown(reader));
  return unknown;
}

std::strong_ordering compare_keys(std::string_view a, std::string_view b) {
  ByteReader left(a);
  ByteReader right(b);
  while (!left.at_end() && !right.at_end()) {
    if (const auto order = is_at_unknown(left) <=> is_at_unknown(right); std::is_neq(order)) return order;
    if (const auto order = compare(take_value(left), take_value(right)); std::is_neq(order)) return order;
  }
  return left.rest().size() <=> right.rest().size();
}

std::string partition_label(const PartitionSpec& spec, std::string_view key) {
  std::string text;
  ByteReader reader(key);
  for (const PartitionField& field : spec.fields) {
    const bool is_unknown = is_at_unknown(reader);
    const Value value = take_value(reader);
    if (is_void(field)) continue;
    if (!text.empty()) text += '/';
    const std::string shown = is_unknown ? "(unknown)" : to_string(field.transform, field.type, value);
    const bool looks_null = shown.empty() || ((shown == "null" || shown == "(unknown)") && !is_null(value));
    text += field.name + "=" + (looks_null ? '"' + shown + '"' : shown);
  }
  return text.empty() ? "(unpartitioned)" : text;
}

Json partition_value_json(const PartitionField& field, const Value& value) {
  if (field.transform.is_temporal() && !is_null(value)) return to_string(field.transform, field.type, value);
  return to_json(field.type, value);
}

Json partition_json(const PartitionSpec& spec, std::string_view key) {
  Json values = Json::object();
  ByteReader reader(key);
  for (const PartitionField& field : spec.fields) {
    // An unknown value is left out, since null is a value.
    const bool is_unknown = is_at_unknown(reader);
    const Value value = take_value(reader);
    if (!is_unknown) values[field.name] = partition_value_json(field, value);
  }
  return values;
}

}  // namespace icekeel::inline format
