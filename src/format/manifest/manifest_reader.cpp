#include "format/manifest/manifest_reader.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "format/avro/values.h"
#include "format/unknown_partition.h"

namespace icekeel::inline format {
namespace {

using avro::Shape;
using avro::Wanted;

namespace entry_cell {
enum Index : std::uint8_t {
  status,
  snapshot_id,
  sequence_number,
  file_sequence_number,
  content,
  file_path,
  file_format,
  record_count,
  file_size,
  column_sizes,
  value_counts,
  null_value_counts,
  nan_value_counts,
  lower_bounds,
  upper_bounds,
  key_metadata,
  split_offsets,
  equality_ids,
  sort_order_id,
  first_row_id,
  referenced_data_file,
  content_offset,
  content_size,
  first_partition_value,
};
}  // namespace entry_cell

Wanted by_column(int id, std::string name, entry_cell::Index cell, int key_id, Shape value) {
  Wanted pair{.names = {name},
              .shape = Shape::record,
              .parts = {{key_id, {"key"}, Shape::scalar, 0, true}, {key_id + 1, {"value"}, value, 1, true}}};
  return {id, {std::move(name)}, Shape::list, cell, false, {std::move(pair)}};
}

Wanted numbers(int id, const std::string& name, entry_cell::Index cell) {
  return {id, {name}, Shape::list, cell, false, {{id + 1, {name}, Shape::integer, 0}}};
}

Wanted partition_tuple(const PartitionSpec& spec) {
  Wanted tuple{102, {"partition"}, Shape::tuple, avro::no_cell, !spec.is_unpartitioned()};
  for (const PartitionField& field : spec.fields) {
    tuple.parts.push_back({.id = field.id,
                           .names = {field.name, avro::escape_name(field.name)},
                           .shape = Shape::scalar,
                           .cell = entry_cell::first_partition_value + static_cast<int>(tuple.parts.size())});
  }
  return tuple;
}

std::vector<Wanted> entry_fields(const PartitionSpec& spec) {
  std::vector<Wanted> file = {
      {134, {"content"}, Shape::integer, entry_cell::content},
      {100, {"file_path"}, Shape::bytes, entry_cell::file_path, true},
      {101, {"file_format"}, Shape::bytes, entry_cell::file_format, true},
      {103, {"record_count"}, Shape::integer, entry_cell::record_count, true},
      {104, {"file_size_in_bytes"}, Shape::integer, entry_cell::file_size, true},
      by_column(108, "column_sizes", entry_cell::column_sizes, 117, Shape::integer),
      by_column(109, "value_counts", entry_cell::value_counts, 119, Shape::integer),
      by_column(110, "null_value_counts", entry_cell::null_value_counts, 121, Shape::integer),
      by_column(137, "nan_value_counts", entry_cell::nan_value_counts, 138, Shape::integer),
      by_column(125, "lower_bounds", entry_cell::lower_bounds, 126, Shape::bytes),
      by_column(128, "upper_bounds", entry_cell::upper_bounds, 129, Shape::bytes),
      {131, {"key_metadata"}, Shape::bytes, entry_cell::key_metadata},
      numbers(132, "split_offsets", entry_cell::split_offsets),
      numbers(135, "equality_ids", entry_cell::equality_ids),
      {140, {"sort_order_id"}, Shape::integer, entry_cell::sort_order_id},
      {142, {"first_row_id"}, Shape::integer, entry_cell::first_row_id},
      {143, {"referenced_data_file"}, Shape::bytes, entry_cell::referenced_data_file},
      {144, {"content_offset"}, Shape::integer, entry_cell::content_offset},
      {145, {"content_size_in_bytes"}, Shape::integer, entry_cell::content_size},
  };
  if (!spec.fields.empty()) file.push_back(partition_tuple(spec));
  return {{0, {"status"}, Shape::integer, entry_cell::status, true},
          {1, {"snapshot_id"}, Shape::integer, entry_cell::snapshot_id},
          {3, {"sequence_number", "data_sequence_number"}, Shape::integer, entry_cell::sequence_number},
          {4, {"file_sequence_number"}, Shape::integer, entry_cell::file_sequence_number},
          {2, {"data_file"}, Shape::record, avro::no_cell, true, std::move(file)}};
}

/// Returns the calling thread's projection, which is valid until that thread asks for another spec.
avro::Projection& entry_projection(const PartitionSpec& spec) {
  thread_local std::vector<PartitionField> last_fields;
  thread_local avro::Projection projection(entry_fields({}));
  const auto reads_alike = [](const PartitionField& a, const PartitionField& b) {
    return a.id == b.id && a.name == b.name && a.transform == b.transform;
  };
  if (!std::ranges::equal(spec.fields, last_fields, reads_alike)) {
    std::vector<PartitionField> fields = spec.fields;
    projection = avro::Projection(entry_fields(spec));
    last_fields = std::move(fields);
  }
  return projection;
}

std::int64_t required_integer(const avro::Cell& cell, std::int64_t least, std::int64_t most,
                              std::string_view name) {
  return avro::in_range(avro::required(cell, name).integer, least, most, name);
}

/// The keys of a true Avro map are strings.
int column_id(const avro::Cell& key) {
  const auto id = key.kind == avro::Kind::string ? parse_integer(key.bytes) : key.integer;
  if (key.is_null() || !id) fail_invalid("a column statistic has no field id");
  return avro::to_int(*id, "key");
}

template <typename Statistic>
std::optional<ByColumn<Statistic>> read_by_column(const avro::Cell& list) {
  if (list.is_null()) return std::nullopt;
  ByColumn<Statistic> statistics;
  avro::for_each_item(list, [&](const avro::ItemCells& pair) {
    if (pair[1].is_null()) return;
    if constexpr (std::is_same_v<Statistic, std::string>) {
      statistics.emplace_back(column_id(pair[0]), pair[1].bytes);
    } else {
      statistics.emplace_back(column_id(pair[0]), pair[1].integer);
    }
  });
  return statistics;
}

template <typename Number>
std::optional<std::vector<Number>> read_numbers(const avro::Cell& list, std::string_view name) {
  if (list.is_null()) return std::nullopt;
  std::vector<Number> numbers;
  avro::for_each_item(list, [&](const avro::ItemCells& item) {
    using Range = std::numeric_limits<Number>;
    numbers.push_back(static_cast<Number>(required_integer(item[0], Range::min(), Range::max(), name)));
  });
  return numbers;
}

}  // namespace

ManifestReader::ManifestReader(std::string_view file, const PartitionSpec& spec, Details details)
    : spec_(spec),
      details_(details),
      row_(file, entry_projection(spec), entry_cell::first_partition_value + spec.fields.size()) {}

ManifestEntry* ManifestReader::next() {
  try {
    if (!row_.next()) return nullptr;
    read_origin();
    const bool had_details = entry_.file.content == FileContent::position_deletes;
    read_file();
    if (details_ == Details::read || entry_.file.content == FileContent::position_deletes) {
      read_details();
    } else if (had_details) {
      entry_.file.details = {};
    }
  } catch (Error& error) {
    error.add_context(fmt::format("at entry {}", entries_read_ + 1));
    throw;
  }
  ++entries_read_;
  return &entry_;
}

void ManifestReader::read_origin() {
  // Some writers store -1 for a sequence number that is to be inherited.
  const auto assigned = [&](entry_cell::Index cell) {
    const auto number = row_.optional_integer(cell);
    return number < 0 ? std::nullopt : number;
  };
  entry_.origin = {
      .status = static_cast<EntryStatus>(required_integer(row_[entry_cell::status], 0, 2, "status")),
      .snapshot_id = row_.optional_integer(entry_cell::snapshot_id),
      .sequence_number = assigned(entry_cell::sequence_number),
      .file_sequence_number = assigned(entry_cell::file_sequence_number)};
}

void ManifestReader::read_file() {
  ContentFile& file = entry_.file;
  file.content = static_cast<FileContent>(
      avro::in_range(row_.optional_integer(entry_cell::content).value_or(0), 0, 2, "content"));
  file.path = avro::required(row_[entry_cell::file_path], "file_path").bytes;
  if (const std::string_view format = avro::required(row_[entry_cell::file_format], "file_format").bytes;
      format != file.format) {
    file.format = uppercase(format);
  }
  file.record_count = required_integer(row_[entry_cell::record_count], -1, limits::magnitude, "record_count");
  file.size_bytes = required_integer(row_[entry_cell::file_size], 0, limits::magnitude, "file_size_in_bytes");
  file.sort_order_id = row_.optional_integer(entry_cell::sort_order_id).transform([](std::int64_t id) {
    return avro::to_int(id, "sort_order_id");
  });
  file.first_row_id = row_.optional_integer(entry_cell::first_row_id);
  file.referenced_data_file = avro::optional_bytes(row_[entry_cell::referenced_data_file]);
  file.content_offset = row_.optional_integer(entry_cell::content_offset);
  file.content_size_bytes = row_.optional_integer(entry_cell::content_size);
  file.has_bounds = !row_[entry_cell::lower_bounds].is_null() && row_[entry_cell::lower_bounds].integer > 0;
  if (file.is_deletion_vector()) {
    avro::required(row_[entry_cell::referenced_data_file], "referenced_data_file");
    required_integer(row_[entry_cell::content_offset], 0, limits::magnitude, "content_offset");
    required_integer(row_[entry_cell::content_size], 0, limits::magnitude, "content_size_in_bytes");
  }

  file.partition.clear();
  for (std::size_t i = 0; i < spec_.fields.size(); ++i) {
    const PartitionField& field = spec_.fields[i];
    const avro::Cell& cell = row_[entry_cell::first_partition_value + i];
    const bool is_void = field.transform.kind == TransformKind::always_null;
    // The compiler marks a field that the partition record lacks as a record.
    if (!is_void && cell.kind == avro::Kind::record) {
      append_unknown_to_key(file.partition);
      continue;
    }
    const auto value = is_void ? Value{} : avro::to_value(cell, field.type);
    if (!value) fail_invalid("the partition value '{}' is not a valid {}", field.name, to_string(field.type));
    append_to_key(file.partition, *value);
  }
}

void ManifestReader::read_details() {
  entry_.file.details = {
      .column_sizes = read_by_column<std::int64_t>(row_[entry_cell::column_sizes]),
      .value_counts = read_by_column<std::int64_t>(row_[entry_cell::value_counts]),
      .null_value_counts = read_by_column<std::int64_t>(row_[entry_cell::null_value_counts]),
      .nan_value_counts = read_by_column<std::int64_t>(row_[entry_cell::nan_value_counts]),
      .lower_bounds = read_by_column<std::string>(row_[entry_cell::lower_bounds]),
      .upper_bounds = read_by_column<std::string>(row_[entry_cell::upper_bounds]),
      .key_metadata = avro::optional_bytes(row_[entry_cell::key_metadata]),
      .split_offsets = read_numbers<std::int64_t>(row_[entry_cell::split_offsets], "split_offsets"),
      .equality_ids = read_numbers<int>(row_[entry_cell::equality_ids], "equality_ids")};
}

}  // namespace icekeel::inline format
