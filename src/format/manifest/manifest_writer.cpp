#include "format/manifest/manifest_writer.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/error.h"
#include "base/json/json.h"
#include "base/units.h"
#include "format/avro/encoder.h"
#include "format/avro/writer_schema.h"
#include "format/json/json_writers.h"
#include "format/manifest/manifest_schemas.h"
#include "format/unknown_partition.h"

namespace icekeel::inline format {
namespace {

using avro::put_bytes;
using avro::put_long;
using avro::put_optional;

/// Version 1 requires the field, and nothing reads it.
constexpr std::int64_t legacy_block_bytes = 64 * mib;

/// Some readers bind the header's spec to the header's schema, so that schema must have the source columns.
const Schema& schema_for(const TableMetadata& table, const PartitionSpec& spec) {
  const auto has_sources = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return find_column(schema, field.source_ids.front()).has_value();
    });
  };
  if (has_sources(table.current_schema())) return table.current_schema();
  const auto found = std::ranges::find_last_if(table.schemas, has_sources);
  return found.empty() ? table.current_schema() : found.front();
}

Properties manifest_header(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content) {
  const Schema& schema = schema_for(table, spec);
  Properties header = {{"schema", to_text(schema_to_json(schema))},
                       {"schema-id", std::to_string(schema.id)},
                       {"partition-spec", to_text(spec_to_json(spec).at("fields"))},
                       {"partition-spec-id", std::to_string(spec.id)}};
  if (table.format_version > 1) header["content"] = content == ManifestContent::data ? "data" : "deletes";
  return header;
}

template <typename Statistic, typename Put>
void put_by_column(std::string& record, const std::optional<ByColumn<Statistic>>& statistics, Put put) {
  put_long(record, statistics ? 1 : 0);
  if (!statistics) return;
  avro::put_items(record, *statistics, [&](std::string& out, const auto& pair) {
    put_long(out, pair.first);
    put(out, pair.second);
  });
}

template <typename Number>
void put_numbers(std::string& record, const std::optional<std::vector<Number>>& numbers) {
  put_long(record, numbers ? 1 : 0);
  if (numbers) avro::put_items(record, *numbers, put_long);
}

void put_summaries(std::string& record, const TableMetadata& table, const ManifestFile& manifest) {
  // Java treats null as unknown, and fails on a list that is shorter than the spec.
  const PartitionSpec* spec = table.find_spec(manifest.spec_id);
  const bool is_known = !manifest.partitions.empty() || (spec != nullptr && spec->fields.empty());
  put_long(record, is_known ? 1 : 0);
  if (!is_known) return;
  avro::put_items(record, manifest.partitions, [](std::string& out, const FieldSummary& summary) {
    avro::put_boolean(out, summary.contains_null);
    put_optional(out, summary.contains_nan, avro::put_boolean);
    put_optional(out, summary.lower_bound, put_bytes);
    put_optional(out, summary.upper_bound, put_bytes);
  });
}

std::string list_record(const TableMetadata& table, const ManifestFile& manifest) {
  const int version = table.format_version;
  std::string record;
  const auto put_known = [&](const std::optional<std::int64_t>& number) {
    if (!number)
      fail_invalid("the counts or the snapshot id of the manifest {} are not known", manifest.path);
    put_long(record, *number);
  };
  const auto put_counts = [&](std::initializer_list<std::optional<std::int64_t>> counts) {
    for (const auto& count : counts) version == 1 ? put_optional(record, count, put_long) : put_known(count);
  };
  if (version == 1 && manifest.content != ManifestContent::data)
    fail_invalid("format version 1 cannot list the delete manifest {}", manifest.path);
  put_bytes(record, manifest.path);
  put_long(record, manifest.length);
  put_long(record, manifest.spec_id);
  if (version > 1) {
    put_long(record, std::to_underlying(manifest.content));
    put_long(record, manifest.sequence_number);
    put_long(record, manifest.min_sequence_number);
  }
  put_known(manifest.added_snapshot_id);
  put_counts({manifest.added_files, manifest.existing_files, manifest.deleted_files});
  if (version == 1) put_summaries(record, table, manifest);
  put_counts({manifest.added_rows, manifest.existing_rows, manifest.deleted_rows});
  if (version > 1) put_summaries(record, table, manifest);
  put_optional(record, manifest.key_metadata, put_bytes);
  if (version > 2) put_optional(record, manifest.first_row_id, put_long);
  return record;
}

}  // namespace

ManifestTally::ManifestTally(const PartitionSpec& spec)
    : counts_{.spec_id = spec.id,
              .min_sequence_number = std::numeric_limits<std::int64_t>::max(),
              .added_files = 0,
              .existing_files = 0,
              .deleted_files = 0,
              .added_rows = 0,
              .existing_rows = 0,
              .deleted_rows = 0} {
  for (const PartitionField& field : spec.fields) ranges_.push_back({.type = field.type});
}

void ManifestTally::add(const EntryOrigin& origin, const ContentFile& file) {
  const auto count = [&](std::int64_t& files, std::int64_t& rows) {
    ++files;
    if (__builtin_add_overflow(rows, std::max<std::int64_t>(file.record_count, 0), &rows))
      fail_invalid("its row counts overflow");
  };
  switch (origin.status) {
    case EntryStatus::added: count(*counts_.added_files, *counts_.added_rows); break;
    case EntryStatus::existing: count(*counts_.existing_files, *counts_.existing_rows); break;
    case EntryStatus::deleted: count(*counts_.deleted_files, *counts_.deleted_rows); break;
  }
  if (origin.is_live() && origin.sequence_number)
    counts_.min_sequence_number = std::min(counts_.min_sequence_number, *origin.sequence_number);

  // No summary holds for a value that is unknown.
  if (has_unknown_value(file.partition)) ranges_.clear();
  // DELETED entries count too: conflict checks find them by these summaries.
  const std::vector<Value> values = decode_key(file.partition);
  for (auto&& [range, value] : std::views::zip(ranges_, values)) {
    range.has_null |= is_null(value);
    range.has_nan |= is_nan(value);
    if (is_null(value) || is_nan(value)) continue;
    if (is_null(range.least) || std::is_lt(compare(value, range.least))) range.least = value;
    if (is_null(range.most) || std::is_gt(compare(value, range.most))) range.most = value;
  }
}

ManifestFile ManifestTally::row() const {
  ManifestFile row = counts_;
  for (const Range& range : ranges_) {
    FieldSummary& summary = row.partitions.emplace_back(range.has_null, range.has_nan);
    if (is_null(range.least)) continue;
    // Bounds of a guessed type could make a reader skip the manifest, whereas omitting the summaries is safe.
    if (range.type.kind == TypeKind::unknown) return counts_;
    summary.lower_bound = encode_value(range.type, range.least);
    summary.upper_bound = encode_value(range.type, range.most);
  }
  return row;
}

ManifestWriter::ManifestWriter(const TableMetadata& table, const PartitionSpec& spec, ManifestContent content)
    : version_(table.format_version),
      content_(content),
      tuple_(partition_tuple_fields(spec)),
      avro_(start_metadata_avro(table, "manifest_entry", manifest_entry_fields(version_, tuple_),
                                manifest_header(table, spec, content))),
      tally_(spec) {}

void ManifestWriter::check(const EntryOrigin& origin, const ContentFile& file) const {
  const bool is_data = file.content == FileContent::data;
  if (is_data != (content_ == ManifestContent::data))
    fail_invalid("one manifest cannot mix data and deletes");
  if (!is_data && version_ == 1) fail_invalid("format version 1 has no delete files");
  if (file.is_deletion_vector()) {
    if (version_ < 3) fail_invalid("deletion vectors need format version 3");
    if (!file.referenced_data_file || !file.content_offset || !file.content_size_bytes)
      fail_invalid("a deletion vector needs its data file, its offset and its size");
  }
  if (origin.status == EntryStatus::added) return;
  // If these were omitted, they would be inherited from the new snapshot, and the wrong deletes would apply.
  if (!origin.snapshot_id || (version_ > 1 && origin.is_live() && !origin.sequence_number))
    fail_invalid("its snapshot id or its sequence number is not recorded, so it cannot be moved");
}

void ManifestWriter::put_partition(const ContentFile& file) {
  if (has_unknown_value(file.partition)) {
    throw Error(ErrorKind::unsupported,
                "its manifest lacks one of its partition values, and writing null there would hide its rows",
                "Make this change with the engine that wrote the file, or copy the rows to a new table.");
  }
  const std::vector<Value> values = decode_key(file.partition);
  if (values.size() != tuple_.size())
    fail_invalid("it has {} partition values, and its spec has {} fields", values.size(), tuple_.size());
  for (const auto& [field, value] : std::views::zip(tuple_, values)) {
    put_long(record_, is_null(value) ? 0 : 1);
    if (!is_null(value)) avro::put_value(record_, field.type, value);
  }
}

void ManifestWriter::put_file(const ContentFile& file) {
  const FileDetails& details = file.details;
  if (version_ > 1) put_long(record_, std::to_underlying(file.content));
  put_bytes(record_, file.path);
  put_bytes(record_, file.format);
  put_partition(file);
  put_long(record_, file.record_count);
  put_long(record_, file.size_bytes);
  if (version_ == 1) put_long(record_, legacy_block_bytes);
  put_by_column(record_, details.column_sizes, put_long);
  put_by_column(record_, details.value_counts, put_long);
  put_by_column(record_, details.null_value_counts, put_long);
  put_by_column(record_, details.nan_value_counts, put_long);
  put_by_column(record_, details.lower_bounds, put_bytes);
  put_by_column(record_, details.upper_bounds, put_bytes);
  put_optional(record_, details.key_metadata, put_bytes);
  put_numbers(record_, details.split_offsets);
  if (version_ > 1) put_numbers(record_, details.equality_ids);
  put_optional(record_, file.sort_order_id, put_long);
  if (version_ > 2) put_optional(record_, file.first_row_id, put_long);
  if (version_ > 1) put_optional(record_, file.referenced_data_file, put_bytes);
  if (version_ > 2) put_optional(record_, file.content_offset, put_long);
  if (version_ > 2) put_optional(record_, file.content_size_bytes, put_long);
}

void ManifestWriter::add(const EntryOrigin& origin, const ContentFile& file) {
  try {
    check(origin, file);
    record_.clear();
    put_long(record_, std::to_underlying(origin.status));
    put_optional(record_, origin.snapshot_id, put_long);
    if (version_ > 1) put_optional(record_, origin.sequence_number, put_long);
    if (version_ > 1) put_optional(record_, origin.file_sequence_number, put_long);
    put_file(file);
    tally_.add(origin, file);
    avro_.add(record_);
  } catch (Error& error) {
    error.add_context("the entry for " + file.path);
    throw;
  }
}

ManifestWriter::Written ManifestWriter::finish() {
  Written written{avro_.finish(), tally_.row()};
  written.row.length = std::ssize(written.bytes);
  written.row.content = content_;
  return written;
}

std::string write_manifest_list(const TableMetadata& table, const Snapshot& snapshot,
                                const std::vector<ManifestFile>& manifests) {
  Properties header = {
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"}};
  if (table.format_version > 1) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  if (snapshot.first_row_id) header["first-row-id"] = std::to_string(*snapshot.first_row_id);
  avro::Writer avro = start_metadata_avro(table, "manifest_file", manifest_list_fields(table.format_version),
                                          std::move(header));
  for (const ManifestFile& manifest : manifests) avro.add(list_record(table, manifest));
  return avro.finish();
}

}  // namespace icekeel::inline format
