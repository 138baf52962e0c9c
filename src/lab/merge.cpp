#include "lab/merge.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/hash.h"
#include "base/random.h"
#include "base/text.h"
#include "format/values/transform_sources.h"
#include "lab/fill.h"
#include "lab/inferred.h"
#include "lab/upsert.h"
#include "rows/values.h"

namespace icekeel::lab {
namespace {

bool takes_uuids(const Type& type) {
  return type.kind == TypeKind::string || type.kind == TypeKind::uuid || type.kind == TypeKind::binary;
}

/// Whether values that no row has can be found: at random, or by counting on from the greatest.
bool has_fresh_values(const Field& field) {
  const TypeKind kind = field.type.kind;
  return takes_uuids(field.type) || kind == TypeKind::int32 || kind == TypeKind::int64 ||
         kind == TypeKind::decimal || kind == TypeKind::date || field.type.is_timestamp();
}

std::vector<Field> key_columns(const MergeStep& step, const Schema& schema) {
  std::vector<Field> columns;
  for (const std::string& name : step.key) {
    const Field& field = *resolve_column(schema, {name}).field;
    if (std::ranges::contains(columns, field.id, &Field::id))
      throw Error(ErrorKind::usage, fmt::format("'{}' is there twice", name), "Name each column once.");
    const bool is_plain = field.type.kind == TypeKind::boolean || field.type.kind == TypeKind::time ||
                          field.type.kind == TypeKind::fixed;
    if (!is_plain && !has_fresh_values(field)) {
      throw Error(ErrorKind::usage,
                  fmt::format("'{}' is of the type {}, which cannot be a key", name, to_string(field.type)),
                  "Choose other columns.");
    }
    columns.push_back(field);
  }
  if (std::ranges::none_of(columns, has_fresh_values)) {
    throw Error(ErrorKind::usage, "none of its columns can be given new values",
                "Add a column that is a number, a date, a timestamp, a string or a UUID.");
  }
  return columns;
}

/// The key column in which new rows differ from all old ones. If possible, it is not one that would give each
/// row its own partition.
std::size_t fresh_column(const std::vector<Field>& key, const PartitionSpec& spec) {
  const std::vector<int> narrow = narrow_field_ids(spec);
  const auto fitness = [&](const Field& field) {
    return std::pair(has_fresh_values(field), !std::ranges::contains(narrow, field.id));
  };
  return std::ranges::max_element(key, {}, fitness) - key.begin();
}

/// The key, and then the columns that must stay as they are for an updated row to stay in its partition.
std::vector<Field> kept_columns(std::vector<Field> key, const TableMetadata& metadata) {
  for (const Field& field : metadata.current_schema().fields) {
    const auto is_source = [&](const PartitionField& partition) {
      return std::ranges::contains(partition.source_ids, field.id) &&
             can_transform(partition.transform, field.type);
    };
    if (!std::ranges::contains(key, field.id, &Field::id) &&
        std::ranges::any_of(metadata.default_spec().fields, is_source))
      key.push_back(field);
  }
  return key;
}

struct KeySample {
  /// The kept columns, by the hash of the key and the key. Those with the least hashes are a fair sample of
  /// the distinct keys, whatever the order of the files.
  std::map<std::pair<std::uint64_t, PartitionKey>, PartitionKey> keys;
  /// The greatest value of the column that gets fresh values.
  Value greatest;
  std::int64_t rows = 0;
};

KeySample sample_keys(const LabTable& lab_table, const MergeStep& step, const std::vector<Field>& kept,
                      std::size_t fresh) {
  const std::int64_t wanted = std::llround(static_cast<double>(step.source_rows) * step.key_overlap);
  KeySample sample;
  const auto consider = [&](const rows::Batch& batch, std::int64_t row) {
    PartitionKey key;
    bool has_null = false;
    for (std::size_t i = 0; i < step.key.size(); ++i) {
      const Value value = rows::value_at(*batch.columns[i], row);
      has_null = has_null || is_null(value);
      append_to_key(key, value);
      if (i == fresh && std::is_gt(compare(value, sample.greatest))) sample.greatest = value;
    }
    if (has_null) return;
    PartitionKey values = key;
    for (std::size_t i = step.key.size(); i < kept.size(); ++i)
      append_to_key(values, rows::value_at(*batch.columns[i], row));
    PartitionKey& chosen =
        sample.keys.try_emplace({hash64(key, lab_table.rng.bits()), key}, values).first->second;
    chosen = std::min(chosen, values);
    if (std::ssize(sample.keys) > wanted) sample.keys.erase(std::prev(sample.keys.end()));
  };
  const TableMetadata& metadata = lab_table.table.metadata;
  const rows::BatchSink sink{.consume = [&](const rows::Batch& batch, const std::string& /*prepared*/) {
    for (std::int64_t row = 0; row < batch.rows; ++row) consider(batch, row);
  }};
  const rows::Selection selection(metadata.current_schema(), kept);
  sample.rows = rows::scan_table(lab_table.table, metadata.current_snapshot(), selection, std::nullopt,
                                 lab_table.resources, sink)
                    .rows;
  return sample;
}

/// The value of the `nth` new row.
Value fresh_value(const Field& field, const KeySample& sample, std::int64_t nth, SeededRng rng) {
  if (takes_uuids(field.type)) {
    // The seed includes the table's size, so that running the same spec again makes different keys.
    const SeededRng own = rng.branch(sample.rows).branch(nth);
    const std::string bytes = uuid_from_bits(own.bits(), own.branch(0).bits());
    return field.type.kind == TypeKind::string ? format_uuid(bytes) : bytes;
  }
  Int128 number = nth + 1;
  if (const auto* integer = std::get_if<std::int64_t>(&sample.greatest)) number += *integer;
  if (const auto* unscaled = std::get_if<Int128>(&sample.greatest)) number += *unscaled;
  std::optional<Value> value;
  if (field.type.kind == TypeKind::decimal) {
    value = if_in_range(field.type, number);
  } else if (number <= std::numeric_limits<std::int64_t>::max()) {
    value = if_in_range(field.type, static_cast<std::int64_t>(number));
  }
  if (!value) fail_invalid("the key column '{}' has no values left above its greatest", field.name);
  return *std::move(value);
}

rows::Batch source_rows(const LabTable& lab_table, const MergeStep& step, const std::vector<Field>& key) {
  const TableMetadata& metadata = lab_table.table.metadata;
  const Schema& schema = metadata.current_schema();
  const std::size_t fresh = fresh_column(key, metadata.default_spec());
  const std::vector<Field> kept = kept_columns(key, metadata);
  const KeySample sample = sample_keys(lab_table, step, kept, fresh);
  const auto position = [&](const Field& field) {
    return std::ranges::find(schema.fields, field.id, &Field::id) - schema.fields.begin();
  };
  rows::Batch batch = generate_batch(schema, inferred_generators(metadata),
                                     {0, step.source_rows, lab_table.now_ms}, lab_table.rng);
  std::vector<std::vector<Value>> columns(kept.size());
  for (const auto& [hash, encoded] : sample.keys) {
    for (std::size_t i = 0; Value& value : decode_key(encoded)) columns[i++].push_back(std::move(value));
  }
  const std::int64_t old_rows = std::ssize(sample.keys);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    rows::ArrayPtr& column = batch.columns[position(kept[i])];
    for (std::int64_t row = old_rows; row < batch.rows; ++row)
      columns[i].push_back(i == fresh ? fresh_value(kept[i], sample, row - old_rows, lab_table.rng)
                                      : rows::value_at(*column, row));
    column = rows::array_of(kept[i].type, columns[i]);
  }
  return batch;
}

}  // namespace

void check_merge(const MergeStep& step, const Schema& schema) {
  with_context("key", [&] { key_columns(step, schema); });
}

void run_merge(LabTable& lab_table, const MergeStep& step) {
  const std::vector<Field> key = key_columns(step, lab_table.table.metadata.current_schema());
  if (step.source_rows == 0) return;
  const rows::Batch rows = source_rows(lab_table, step, key);
  std::vector<std::string> names;
  for (const Field& field : key) names.push_back(field.name);
  edit::RowChangeResult result = step.has_equality_deletes
                                     ? upsert_like_flink(lab_table.table, names, rows, lab_table.resources)
                                     : upsert_by_merge(lab_table.table, names, rows, lab_table.resources);
  if (lab_table.record(std::move(result.commit))) lab_table.result.rows = step.source_rows;
}

}  // namespace icekeel::lab
